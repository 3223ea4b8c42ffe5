"""Finds in a job's source the files that it imports and the settings that it reads.

Importing the job would tell as much, but torch alone takes seconds to import.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]
# No edit to these can change a number. Of the schema, a job's own settings are watched instead.
_UNWATCHED = {
    "innersearch.errors",
    "innersearch.experiments.schema",
    "innersearch.plumbing.files",
    "innersearch.plumbing.progress",
}


@cache
def settings_read(function: str) -> list[str]:
    """Return the settings that a function reads, as `SECTION.NAME`.

    It looks for `settings.SECTION.NAME` in the function, in those of its module that it calls,
    and in those that it imports from ours and gives `settings` as an argument.
    A setting that is read through `of_problem` comes back as `SECTION.{problem}_NAME`.
    """
    module, _, name = function.rpartition(".")
    path = _file_of(module)
    nodes = _parsed(path).body if path else []
    functions = {node.name: node for node in nodes if isinstance(node, ast.FunctionDef)}
    if name not in functions:
        raise LookupError(f"there is no job {function}")
    reached = [name]
    found = set()
    for each in reached:
        for node in ast.walk(functions[each]):
            match node:
                case ast.Attribute(ast.Attribute(ast.Name("settings"), section), setting):
                    found.add(f"{section}.{setting}")
                case ast.Call(ast.Name("of_problem"), [ast.Attribute(_, section), _, last]):
                    found.add(f"{section}.{{problem}}_{ast.literal_eval(last)}")
                case ast.Call(ast.Name(called)) if called in functions and called not in reached:
                    reached.append(called)
                case ast.Call(ast.Name(called), arguments) if path and _has_settings(arguments):
                    found.update(_settings_read_by_import(called, path))
    return sorted(found)


def _has_settings(arguments: list[ast.expr]) -> bool:
    return any(isinstance(each, ast.Name) and each.id == "settings" for each in arguments)


def _settings_read_by_import(name: str, path: Path) -> Iterator[str]:
    """Yield the settings that a function reads, if the file imports it from one of our modules."""
    for imported in _imported_by(path):
        module, _, function = imported.rpartition(".")
        if function == name and _file_of(module) and not _file_of(imported):
            yield from settings_read(imported)


def source_files(module: str) -> list[Path]:
    """Return the package's watched files that a module needs, directly or through others."""
    seen = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in seen:
            seen.add(name)
            waiting += _needed_by(name)
    return sorted(path for name in seen if (path := _file_of(name)))


def _needed_by(name: str) -> list[str]:
    """Return the names that importing this module, or this public name, imports directly."""
    if path := _file_of(name):
        return [name.rpartition(".")[0], *_imported_by(path)]
    # A public name leads to the module that the package's stub takes it from.
    package, _, public = name.rpartition(".")
    if package != "innersearch":
        return []
    exported = _imported_by(_SOURCE_ROOT / "innersearch/__init__.pyi")
    chosen = [each for each in exported if public == "*" or each.endswith(f".{public}")]
    return [*chosen, *(each.rpartition(".")[0] for each in chosen)]


@cache
def source_hash(module: str) -> str:
    """Return a hash of the code in a module's `source_files`.

    Comments, docstrings and formatting do not change it.
    """
    digest = hashlib.sha256()
    for path in source_files(module):
        digest.update(path.relative_to(_SOURCE_ROOT).as_posix().encode())
        digest.update(_code_in(path))
    return digest.hexdigest()[:16]


@cache
def _code_in(path: Path) -> bytes:
    return ascii(_code(_parsed(path))).encode()


def _code(node: object) -> object:
    """Return a syntax tree as plain values, without its docstrings.

    Unlike `ast.dump`, it leaves out empty fields, which differ between versions of Python.
    """
    match node:
        case ast.Constant(value):
            return repr(value)
        case ast.AST():
            parts = {name: _code(part) for name, part in ast.iter_fields(node)}
            return type(node).__name__, {name: part for name, part in parts.items() if part}
        case list():
            return [_code(each) for each in node if not _is_text_alone(each)]
    return node


def _is_text_alone(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _file_of(module: str) -> Path | None:
    """Return the file of one of our watched modules, or None for any other name."""
    if module.partition(".")[0] != "innersearch" or module in _UNWATCHED:
        return None
    stem = _SOURCE_ROOT.joinpath(*module.split("."))
    candidates = (stem.with_suffix(".py"), stem / "__init__.py")
    return next((path for path in candidates if path.is_file()), None)


@cache
def _parsed(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes(), path)


@cache
def _imported_by(path: Path) -> list[str]:
    package = ".".join(path.relative_to(_SOURCE_ROOT).parent.parts)
    return list(_imports(_parsed(path), package))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Yield each module that the code imports, and `module.name` for each name taken from one."""
    match node:
        case ast.Import(names=names):
            for alias in names:
                yield alias.name
                # If this binds the package itself, any of its names may be used through it.
                bound_module = alias.name if alias.asname else alias.name.split(".")[0]
                if bound_module == "innersearch":
                    yield "innersearch.*"
        case ast.ImportFrom(module=written, names=names, level=level):
            module = resolve_name("." * level + (written or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in names))
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=otherwise):
            for statement in otherwise:
                yield from _imports(statement, package)
        case ast.expr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imports(child, package)
