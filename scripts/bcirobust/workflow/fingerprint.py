"""A hash of the code that a job runs, so that an edit reruns exactly what it affects."""

import ast
import hashlib
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from bcirobust.workflow.watching import stamp

PACKAGE = Path(__file__).parents[1]
# These choose what runs, and their choices are in each job's params already.
_SELECTORS = tuple(
    f"bcirobust.{name}"
    for name in ("registry", "settings", "recipes", "validation", "errors", "arrays")
)
_OPENED_UNSEEN = (".h5", ".hdf5", ".safetensors", ".onnx", ".parquet", ".pt", ".pth", ".ts")
_DATA = {
    "bcirobust.reporting.report.page": "reporting/report/*.[!p]*",
    "bcirobust.reporting.tables.files": "reporting/tables/published/*",
}


@cache
def fingerprint(script: str, *targets: str) -> str:
    """Of a script, of the modules of `module:name` targets, and of all of ours that they import.

    A user's module counts with what it imports from its own top-level package, and with the files
    that it names, since `watching` cannot see a file that compiled code opens.
    """
    modules = [target.partition(":")[0] for target in targets]
    roots = {"bcirobust", *(module.split(".")[0] for module in modules)}
    pending = [*modules, *_imports(PACKAGE.parent / f"{script}.py")]
    sources: dict[str, Path] = {}
    while pending:
        module = pending.pop()
        is_followed = module.split(".")[0] in roots and not module.startswith(_SELECTORS)
        if is_followed and module not in sources and (path := _source(module)):
            sources[module] = path
            pending += _imports(path, module)
    paths = [sources[module] for module in sorted(sources)]
    paths += [
        path
        for module, name in _DATA.items()
        if module in sources
        for path in sorted(PACKAGE.glob(name))
    ]
    users = [path for module, path in sorted(sources.items()) if not module.startswith("bcirobust")]
    stamps = [stamp(name) for path in users for name in _named_files(path)]
    content = b"".join(path.read_bytes() for path in paths) + repr(stamps).encode()
    return hashlib.sha256(content).hexdigest()[:16]


def _nodes(path: Path) -> list[ast.AST]:
    """None where the code is faulty: its own job is to say so."""
    try:
        return list(ast.walk(ast.parse(path.read_bytes())))
    except SyntaxError:
        return []


def _named_files(module: Path) -> list[str]:
    """The module's strings that name a file of weights, here or beside it."""
    strings = (node.value for node in _nodes(module) if isinstance(node, ast.Constant))
    names = [name for name in strings if isinstance(name, str) and name.endswith(_OPENED_UNSEEN)]
    return [str(folder / name) for name in names for folder in (Path(), module.parent)]


@cache
def _source(module: str) -> Path | None:
    relative = Path(*module.split("."))
    if module.startswith("bcirobust"):  # our packages' own files hold no code
        candidates = [PACKAGE.parent / relative.with_suffix(".py")]
    else:
        names = relative.with_suffix(".py"), relative / "__init__.py"
        candidates = [Path(folder, name) for folder in sys.path for name in names]
    return next(filter(Path.is_file, candidates), None)


@cache
def _imports(path: Path, module: str = "") -> tuple[str, ...]:
    """Every name that may be a module: `from a import b` gives both `a` and `a.b`."""
    package, names = module if path.name == "__init__.py" else module.rpartition(".")[0], []
    for node in _nodes(path):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package and package.split(".")):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return tuple(names)
