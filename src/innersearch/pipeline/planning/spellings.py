"""Finds the result that a path names in a roundabout way, such as through `..` or a link.

Snakemake matches a path as text, so it would take such a result for a source file, however stale.
"""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from innersearch.errors import InputError
from innersearch.pipeline.ownership import STATE
from innersearch.pipeline.planning.graph import FOLDERS, Graph

# Snakemake looks for this input only if no rule of the user's comes first for the quoted path.
MISNAMED_RESULT = f"{STATE}/misnamed/{{quoted}}"
MOST_LINKS = 40  # in a row; Linux follows no more


class Spellings:
    """Recognises a path that names one of our results in a way that the rules do not match."""

    def __init__(self, graph: Graph):
        self._graph = graph

    def pattern(self) -> str:
        """Return a regular expression for every path that may be another spelling of a result.

        It leaves out all ordinary paths, so that Snakemake's messages about them stay as they are.
        """
        absolute = "/.+"
        double_slash = ".+/[/].+"  # Snakemake would warn of a pattern that holds one itself
        dotted = r"(?:.*/)?\..+"  # through `.`, `..` or a hidden folder
        linked = [re.escape(str(link)) + "(?:/.+)?" for link in self._links()]
        choices = "|".join([absolute, double_slash, dotted, *linked])
        choices = choices.replace(r"\{", r"\x7b").replace(r"\}", r"\x7d")  # braces mark wildcards
        return f"(?!.*{re.escape(str(STATE))}/)(?:{choices})"

    def guard(self, path: str) -> str:
        """Return an input that stops the plan if the path is another spelling of a result."""
        if self._usual(path):
            return MISNAMED_RESULT.format(quoted=quote(path, safe=""))
        return f"{STATE}/no-rule-makes-that-file"  # with this input, the rule does not apply

    def _usual(self, path: str) -> str | None:
        """Return the path by which our rules know this result, if it is one and has another."""
        if self._graph.producer(self._graph.plain(path)) and path.startswith(self._graph.prefix):
            return None
        for candidate in self._within_our_folders(Path(path)):
            if self._graph.producer(self._graph.plain(candidate)):
                return str(candidate)
        return None

    def refuse(self, quoted_path: str) -> None:
        """Stop the plan, and say how to name the result."""
        path = unquote(quoted_path)
        advice = f"name {path} as {self._usual(path)}, so that it is kept fresh"
        if Path(path).is_symlink():
            advice += "; if a rule of yours makes that link, put it before result_by_another_path"
            advice += " in a ruleorder"
        raise InputError(advice)

    def _links(self) -> Iterator[Path]:
        """Yield the links in the working folder that may lead to results, but for hidden ones."""
        for parent, folders, files in os.walk("."):
            folders[:] = [name for name in folders if not name.startswith(".")]
            yield from filter(Path.is_symlink, (Path(parent, name) for name in folders))
            for link in filter(Path.is_symlink, (Path(parent, name) for name in files)):
                if any(self._within_our_folders(link)):
                    yield link

    def _within_our_folders(self, path: Path) -> Iterator[Path]:
        """Yield the names in `results/` and `figures/` of a path, and of each link on its way."""
        for _ in range(MOST_LINKS):
            path = Path(os.path.realpath(path.parent), path.name)
            for folder, real_folder in self._real_folders.items():
                if path.is_relative_to(real_folder):
                    yield folder / path.relative_to(real_folder)
                    break
            if not path.is_symlink():
                return
            path = path.parent / path.readlink()

    @cached_property
    def _real_folders(self) -> dict[Path, Path]:
        """Where our folders really lie. A variant's or a seed's may be a link to another disk."""
        tops = [Path(self._graph.prefix, name) for name in FOLDERS]
        inner = [path for top in tops for depth in ("*", "*/*") for path in top.glob(depth)]
        links = [path for path in inner if path.is_symlink() and path.is_dir()]
        return {folder: Path(os.path.realpath(folder)) for folder in [*tops, *links]}
