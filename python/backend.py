"""The build backend: maturin's, with the `mapreduce` command added to the wheel.

maturin builds an extension or a program, but not both. So the program is built here, and put where maturin takes a
wheel's further scripts from. pip installs it as it is, and it starts with no interpreter.
"""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import maturin
from maturin import build_sdist, prepare_metadata_for_build_editable, prepare_metadata_for_build_wheel

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

# maturin looks for the folder that is named after the extension.
DATA_FOLDER = Path("mapreduce._engine.data")

# maturin cannot see that it is this backend's to call.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_wheel(*args: Any, **options: Any) -> str:
    with command_in_data_folder():
        return str(maturin.build_wheel(*args, **options))


def build_editable(*args: Any, **options: Any) -> str:
    with command_in_data_folder():
        return str(maturin.build_editable(*args, **options))


@contextlib.contextmanager
def command_in_data_folder() -> Iterator[None]:
    command = build_command()
    scripts = DATA_FOLDER / "scripts"
    scripts.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(command, scripts)
        yield
    finally:
        shutil.rmtree(DATA_FOLDER)


def build_command() -> str:
    """The path of the program."""
    if not shutil.which("cargo"):
        raise SystemExit("To build from source needs Rust 1.95 or later: https://rustup.rs. A wheel needs none.")
    build = ["cargo", "build", "--release", "--package=mapreduce-cli", "--message-format=json-render-diagnostics"]
    messages = [json.loads(line) for line in subprocess.check_output(build).splitlines()]
    [program] = [message["executable"] for message in messages if message.get("executable")]
    return str(program)
