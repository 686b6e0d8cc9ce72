"""Finds the modules and packages beside a job file that must go with it."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from collections.abc import Iterator

_CODE_SUFFIXES = (".py", ".so")


def beside(folder: str, job_file: str) -> list[str]:
    """The paths in `folder` of all that the job file has imported, or that its functions will."""
    candidates = {entry.partition(".")[0]: entry for entry in sorted(os.listdir(folder)) if _is_module(folder, entry)}
    candidates = {module: entry for module, entry in candidates.items() if entry != job_file and module != "mapreduce"}
    found = [candidates.pop(module) for module in list(candidates) if _was_imported_from(folder, module)]

    unread = [job_file, *found]
    while unread and candidates:
        for source in _sources(os.path.join(folder, unread.pop())):
            for module in _imports(source, candidates) & candidates.keys():
                found.append(candidates.pop(module))
                unread.append(found[-1])
    return sorted(path for entry in found for path in _shipped(folder, entry, is_in_package=False))


def _shipped(folder: str, path: str, is_in_package: bool) -> list[str]:
    """What goes along of a file or folder. A folder stands for itself if all of it does.

    Whoever can read the job can read these. So hidden names, such as `.env`, stay behind, and so does all but code in
    a folder that has no `__init__.py`, such as one for settings.
    """
    place = os.path.join(folder, path)
    if os.path.basename(path).startswith("."):
        return []
    if not os.path.isdir(place):
        return [path] if is_in_package or path.endswith(_CODE_SUFFIXES) else []
    names = set(os.listdir(place)) - {"__pycache__"}
    is_in_package = is_in_package or "__init__.py" in names
    members = [f"{path}/{name}" for name in sorted(names)]
    shipped = [kept for member in members for kept in _shipped(folder, member, is_in_package)]
    return [path] if members and shipped == members else shipped


def _is_module(folder: str, entry: str) -> bool:
    is_folder = entry.isidentifier() and os.path.isdir(os.path.join(folder, entry))
    return is_folder or entry.endswith(_CODE_SUFFIXES)


def _was_imported_from(folder: str, name: str) -> bool:
    module = sys.modules.get(name)
    places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", [])]
    return any(os.path.dirname(place) == folder for place in places)


def _sources(path: str) -> Iterator[bytes]:
    below = [os.path.join(parent, name) for parent, _, names in os.walk(path) for name in names]
    for file_path in [path, *below]:
        if file_path.endswith(".py"):
            with open(file_path, "rb") as file:
                yield file.read()


def _nodes_that_tasks_run(node: ast.AST) -> Iterator[ast.AST]:
    """All but the body of `if __name__ == "__main__":`."""
    import ast

    yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        children = list(node.orelse)
    for child in children:
        yield from _nodes_that_tasks_run(child)


def _imports(source: bytes, candidates: dict[str, str]) -> set[str]:
    """The top-level modules that an `import` anywhere in the source would find beside the job file."""
    if not any(module.encode() in source for module in candidates):
        return set()
    import ast
    from importlib.util import find_spec

    try:
        tree = ast.parse(source)
    except SyntaxError:
        # Nothing can import such a file.
        return set()
    names = set()
    for node in _nodes_that_tasks_run(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.level == 0 and node.module:
            names.add(node.module.partition(".")[0])

    def is_found_here(name: str) -> bool:
        # A folder with no __init__.py gives way to a real package of its name.
        spec = find_spec(name)
        places = [] if spec is None else [spec.origin or "", *(spec.submodule_search_locations or [])]
        return os.path.abspath(candidates[name]) in places

    return {name for name in names & candidates.keys() if name not in sys.modules and is_found_here(name)}
