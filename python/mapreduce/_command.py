"""Runs a job file from a script, through the `mapreduce` command."""

import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_DISTRIBUTION = "mapreduce-operator"
# The programs that import a job file.
_OUR_PROGRAMS = {"mapreduce._describe", "mapreduce._slot"}
# With these flags, the command would print something else than a final status.
_FLAGS_WITHOUT_STATUS = {"detach", "print", "sample", "until"}


@dataclass(frozen=True)
class Status:
    """How a job ended."""

    phase: str
    """`Complete` or `Failed`."""
    counters: dict[str, int]
    """The engine's counters and the job's own."""
    fields: dict[str, Any]
    """The whole status, as `--json` prints it."""


class JobFailed(Exception):
    """A job did not complete. The message is the command's own."""

    def __init__(self, message: str, exit_code: int = 1, status: Status | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        """1 if the job failed, 2 for a wrong call or job file, and 3 if the outcome is unknown."""
        self.status = status
        """The final status, if the job got as far as one."""


def run(file: str | os.PathLike[str], params: Mapping[str, object] | None = None, **flags: object) -> Status:
    """Runs a job file, in Python or YAML, on this machine and with this interpreter.

    Further keywords are the flags of `mapreduce run`, such as `overwrite=True`, `workers=4` or
    `set={"steps.0.partition.count": 8}`. A list repeats its flag.

    Raises `JobFailed` unless the job completes.
    """
    return _call("run", file, {"param": params, **flags})


def submit(file: str | os.PathLike[str], params: Mapping[str, object] | None = None, **flags: object) -> Status:
    """Creates a job in a cluster, and waits for its end.

    Further keywords are the flags of `mapreduce submit`, such as `base="cluster.yaml"`,
    `namespace="team"` or `generate_name=True`. If the caller is stopped, the job goes on.

    Raises `JobFailed` unless the job completes.
    """
    return _call("submit", file, {"param": params, **flags})


def _call(action: str, file: str | os.PathLike[str], flags: Mapping[str, object]) -> Status:
    main_module = getattr(sys.modules["__main__"], "__spec__", None)
    if main_module and main_module.name in _OUR_PROGRAMS:
        raise RuntimeError(f'a job file is imported to run it, so put mr.{action} under `if __name__ == "__main__":`')
    if unfit := sorted(_FLAGS_WITHOUT_STATUS & flags.keys()):
        raise TypeError(f"mr.{action} returns a job's final status, so it cannot take {unfit[0]}")

    arguments = [word for name, value in flags.items() for word in _spell_flag(name, value)]
    command = [str(_find_command()), action, "--json", *arguments, "--", os.fspath(file)]
    exit_code, stdout, stderr = _execute(command)
    status = None
    if stdout:
        fields = json.loads(stdout)
        status = Status(fields["phase"], fields.get("counters", {}), fields)
    if exit_code != 0 or status is None:
        raise JobFailed(_error_in(stderr) or f"mapreduce {action} ended with {exit_code}", exit_code, status)
    return status


def _spell_flag(name: str, value: object) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    if isinstance(value, Mapping):
        return [f"{flag}={key}={_spell_value(item)}" for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [f"{flag}={item}" for item in value]
    return [f"{flag}={value}"]


def _spell_value(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool | list | dict) else str(value)


def _find_command() -> Path:
    """The command that came with this package, since the PATH may have another or none."""
    folder = Path(__file__).parent.parent
    if folder.name == "mapreduce-python":
        # In a pod and in a checkout, the package lies beside the command.
        return folder.with_name("mapreduce")
    for file in importlib.metadata.files(_DISTRIBUTION) or []:
        if file.parts[-2:] == ("bin", "mapreduce"):
            return Path(file.locate())
    raise FileNotFoundError(f"the mapreduce command is missing; install {_DISTRIBUTION} again")


def _execute(command: list[str]) -> tuple[int, bytes, str]:
    """The exit status, stdout and stderr. Stderr also goes to `sys.stderr` as it comes, for the caller's log."""
    environment = {"MAPREDUCE_PYTHON": sys.executable, **os.environ}
    lines = []
    with tempfile.TemporaryFile() as stdout:
        with subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, env=environment) as process:
            assert process.stderr is not None
            try:
                for line in process.stderr:
                    lines.append(line.decode(errors="replace"))
                    sys.stderr.write(lines[-1])
            except BaseException:
                process.terminate()
                # The command needs a reader for its last words, and time to let go of its output.
                process.communicate()
                raise
        stdout.seek(0)
        return process.returncode, stdout.read(), "".join(lines)


def _error_in(stderr: str) -> str:
    """What follows the lines of progress."""
    return f"\n{stderr}".partition("\nerror: ")[2].strip()
