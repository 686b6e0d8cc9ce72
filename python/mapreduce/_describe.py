"""`python -m mapreduce._describe JOB_FILE OUT_FILE` imports a job file, and writes its job's `spec` as JSON."""

from __future__ import annotations

import json
import os
import sys
from importlib.machinery import SourceFileLoader

from mapreduce import _params, _runtime
from mapreduce._dataset import Dataset, Groups
from mapreduce._job import Job
from mapreduce._modules import beside
from mapreduce._program import Mistake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mapreduce._fields import Fields

_MISTAKE_STATUS = 2


def describe(path: str) -> Fields:
    folder, file_name = os.path.split(os.path.abspath(path))
    module = _module_name(file_name)
    job = _find_job(_import(module, folder, file_name), path)
    plan = job._plan(f"{module}:job")

    spec: Fields = {"params": _params.declared} if _params.declared else {}
    spec |= {"inputs": plan.inputs, "steps": plan.steps} | job._spec
    files = {file.get("name"): file for file in spec.get("files", [])}
    files[f"{module}.py"] = {"name": f"{module}.py", "url": file_name}
    for name in beside(folder, file_name):
        files[name] = {"name": name, "url": name}
    # What lies in a package comes with it.
    spec["files"] = [file for name, file in files.items() if not _is_within(str(name), files.keys() - {name})]
    return spec


def _is_within(name: str, folders: set[str]) -> bool:
    return any(name.startswith(f"{folder}/") for folder in folders)


def _module_name(file_name: str) -> str:
    """A name under which a slot can import the file, and that hides no other module."""
    stem = file_name.removesuffix(".py")
    name = "".join(character if character.isalnum() else "_" for character in stem)
    is_taken = name in sys.stdlib_module_names or name in ("mapreduce", "__main__")
    return f"{name}_job" if is_taken else name


def _import(name: str, folder: str, file_name: str) -> dict[str, object]:
    """Runs the file as a slot will, and returns its globals."""
    sys.dont_write_bytecode = True
    sys.path.insert(0, folder)
    sys.argv = [file_name]
    os.chdir(folder)
    path = os.path.join(folder, file_name)
    module = sys.modules[name] = type(sys)(name)
    module.__file__ = path
    exec(compile(SourceFileLoader(name, path).get_data(path), path, "exec", dont_inherit=True), vars(module))
    return vars(module)


def _find_job(names: dict[str, object], path: str) -> Job:
    job = names.get("job")
    if isinstance(job, Job):
        return job
    if isinstance(job, Dataset):
        raise Mistake(f"{path}: `job` has no output; end it with .write(url)")
    if isinstance(job, Groups):
        raise Mistake(f"{path}: `job` ends at group_by; go on with .reduce, .aggregate or .limit, and then .write(url)")
    if "job" in names:
        raise Mistake(f"{path}: `job` is {_runtime.show(job)}, but it must be what .write(url) returns")
    others = [name for name, value in names.items() if isinstance(value, Job)]
    cure = f"rename `{others[0]}` to `job`" if others else "add one, such as job = mr.lines(url).map(f).write(url)"
    raise Mistake(f"{path} has no `job` at its top level; {cure}")


def main(path: str, out: str) -> int:
    out = os.path.abspath(out)
    try:
        spec = json.dumps(describe(path), allow_nan=False)
    except (Exception, SystemExit) as error:
        print(_runtime.explain(error, path, None), file=sys.stderr)
        return _MISTAKE_STATUS
    with open(out, "w") as file:
        file.write(spec)
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    _runtime.flush()
    # An ordinary exit would wait for any thread that an import has started.
    os._exit(status)
