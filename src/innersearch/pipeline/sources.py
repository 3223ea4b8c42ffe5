"""The source files that a module depends on, found from its imports."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]


def source_files(module: str) -> list[Path]:
    found, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if (path := _file_of(name)) and path not in found:
            found.add(path)
            waiting += [name.rpartition(".")[0], *_imported_by(path)]
    return sorted(found)


@cache
def source_hash(module: str) -> str:
    """Changes with the contents of `source_files`, and not with their times or their folder."""
    digest = hashlib.sha256()
    for path in source_files(module):
        digest.update(path.relative_to(_SOURCE_ROOT).as_posix().encode())
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]


@cache
def _file_of(module: str) -> Path | None:
    if module.partition(".")[0] != "innersearch":
        return None
    stem = _SOURCE_ROOT.joinpath(*module.split("."))
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)


@cache
def _imported_by(path: Path) -> list[str]:
    return list(_imports(ast.parse(path.read_bytes(), path)))


def _imports(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=str(module), names=names):
            yield from (module, *(f"{module}.{alias.name}" for alias in names))
        case ast.If(test=ast.Name(id="TYPE_CHECKING")) | ast.expr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imports(child)
