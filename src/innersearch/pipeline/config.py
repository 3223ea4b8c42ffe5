"""Turns config.yaml and the command line into checked settings, or into one clear error."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from innersearch.errors import InputError
from innersearch.experiments.schema import Settings
from innersearch.pipeline.grids import MAX_GRID_NAME, VariantGrid, overrides, read_grid
from innersearch.pipeline.selection import QUOTES, Selection
from innersearch.plumbing.files import read_text
from innersearch.tables.provenance import GRID_CELLS

VARIANT_NAME = r"[\w][\w.+-]{0,63}"
SENSITIVITY = "sensitivity"
TOP_LEVEL = [*Selection.model_fields, "variants", "grids"]
Model = TypeVar("Model", bound=BaseModel)


class Plan:
    """The variants and seeds to run, with the settings of each.

    It is built from layers of config, of which a later one wins. It also gives the settings of
    variants that were not chosen, since a target's path may name any of them.
    """

    def __init__(self, layers: list[Mapping[str, Any]]):
        chosen = {k: v for layer in layers for k, v in layer.items() if k in Selection.model_fields}
        self.selection = _validate(Selection, chosen, "")
        self.seeds = self.selection.seeds
        self._layers = layers
        self._defined = [_named(layer, "variants") for layer in layers]
        self._names = {"paper"}.union(*self._defined)
        entries = {name: each for layer in layers for name, each in _named(layer, "grids").items()}
        if taken := entries.keys() & self._names:
            raise InputError(f"grids.{min(taken)}: a variant has that name too")
        self._grids = {name: read_grid(name, entry) for name, entry in entries.items()}
        self.settings = cache(self._settings)
        self.values = cache(self._values)
        self.grid = cache(self._grid)

        self.grids = [name for name in self.selection.use if name in self._grids]
        for name in self.grids:
            self._refuse_overridden_axes(self._grids[name])
        self.variants: dict[str, Settings] = {}
        for name in self.selection.use:
            grid = self.grid(name)
            for variant in grid.cells if grid else [name]:
                self.variants[variant] = self.settings(variant)

    def _refuse_overridden_axes(self, grid: VariantGrid) -> None:
        """Refuse a setting that a later layer gives, if the grid varies that setting.

        A later layer wins everywhere else, but here the cells would silently undo it.
        """
        for layer in reversed(self._layers):
            if grid.name in _named(layer, "grids"):
                return
            for axis in grid.axes:
                section, _, name = axis.partition(".")
                if isinstance(layer.get(section), Mapping) and name in layer[section]:
                    raise InputError(f"{axis} is an axis of grid {grid.name}; change it there")

    def retired_settings(self) -> list[str]:
        """Return those of the user's settings that belonged to jobs which are gone."""
        groups = list(self._layers)
        for layer in self._layers:
            groups += [*_named(layer, "variants").values(), *_named(layer, "grids").values()]
        found = {
            f"{section}.{name}"
            for section, defaults in Settings()
            for name in defaults.retired
            for group in groups
            if isinstance(group.get(section), Mapping) and name in group[section]
        }
        return sorted(found)

    def sensitivity_grid(self, variant: str) -> str:
        """Return the name of the grid that the sensitivity stage runs for a variant."""
        return SENSITIVITY if variant == "paper" else f"{SENSITIVITY}.{variant}"

    def grid_of(self, variant: str) -> VariantGrid | None:
        """Return the grid of which a variant is a cell, or None if it is no cell."""
        name, plus, _ = variant.partition("+")
        grid = self.grid(name) if plus and variant not in self._names else None
        return grid if grid and variant in grid.cells else None

    def _grid(self, name: str) -> VariantGrid | None:
        """Return the grid of that name, be it the user's or a sensitivity grid, or else None."""
        grid = self._grids.get(name)
        bases = {self.sensitivity_grid(variant): variant for variant in self._names}
        if not grid and name in bases and name not in self._names:
            axes = self.settings(bases[name]).sensitivity.axes()
            grid = VariantGrid(name, bases[name], axes, tables=["learning"])
        if not grid:
            return None
        if grid.base not in self._names:
            advice = _suggest(grid.base, self._names, self._names)
            raise InputError(f"grids.{name}.base: there is no variant {grid.base!r}; {advice}")
        return self._checked(grid)

    def _checked(self, grid: VariantGrid) -> VariantGrid:
        """Return the grid, or refuse it if it may need too many training jobs.

        The jobs are counted from the axes, so that a huge grid's cells are never listed.
        """
        sizes = grid.axes.get("train.sizes", [self.settings(grid.base).train.sizes])
        # A cell trains one model for each size in its value of `train.sizes`.
        models = sum(len(each) if isinstance(each, list) else 1 for each in sizes)
        other_combinations = grid.size // len(sizes)
        jobs = other_combinations * models * len(self.seeds)
        if jobs > self.selection.max_grid_jobs:
            raise InputError(
                f"grids.{grid.name}: its {grid.size:,} cells may need {jobs:,} training jobs, and "
                f"the limit is {self.selection.max_grid_jobs:,}. Use fewer values or seeds, or "
                "raise the limit with --config max_grid_jobs=N."
            )
        return grid

    def _merged(self, variant: str) -> dict[str, Any]:
        """Apply each layer in turn: first its settings, then what its variant changes."""
        if variant not in self._names:
            choices = self._names | self._grids.keys()
            advice = QUOTES if variant[:1].isdigit() else _suggest(variant, choices, choices)
            raise InputError(f"use: there is no variant {variant!r}; {advice}")
        merged: dict[str, Any] = {}
        for layer, variants in zip(self._layers, self._defined, strict=True):
            merged = _merge(merged, {k: v for k, v in layer.items() if k not in TOP_LEVEL})
            merged = _merge(merged, variants.get(variant, {}))
        return merged

    def _settings(self, variant: str) -> Settings:
        """Return the checked settings of a variant or a cell. A grid has those of its base."""
        if grid := self.grid_of(variant):
            merged = _merge(self._merged(grid.base), overrides(grid.cells[variant]))
            return _validate(Settings, merged, f" (in grid {grid.name})")
        if variant not in self._names and (grid := self.grid(variant)):
            return self.settings(grid.base)
        where = "" if variant == "paper" else f" (in variant {variant})"
        return _validate(Settings, self._merged(variant), where)

    def _values(self, variant: str) -> dict[str, Any]:
        """Return a variant's settings by `section.name`, as the provenance holds them.

        A grid has `grid.cells` too.
        """
        sections = self.settings(variant).model_dump(mode="json")
        values = {
            f"{section}.{name}": value
            for section, settings in sections.items()
            for name, value in settings.items()
        }
        if variant not in self._names and (grid := self.grid(variant)):
            cells = [{axis: self.values(cell)[axis] for axis in grid.axes} for cell in grid.cells]
            values[GRID_CELLS] = cells
        return values


def load_plan(*sources: Path | Mapping[str, Any]) -> Plan:
    """Return the plan for these config files and mappings, of which a later one wins."""
    return Plan([read_config(each) if isinstance(each, Path) else each for each in sources])


def read_config(path: Path) -> dict[str, Any]:
    """Read a config file as YAML 1.2.

    In that version 1e-3 is a number, 010 is ten, and a repeated key is an error.
    """
    text = read_text(path, max_bytes=1_000_000).replace("\u00a0", " ")  # as pasted from a page
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        problem = re.sub(r" with value .*", "", str(error.problem), flags=re.DOTALL)
        if "'\\t'" in problem:
            problem += "; indent with spaces"
        raise InputError(f"{path}, line {error.problem_mark.line + 1}: {problem}") from error
    except (YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: not YAML: {str(error).splitlines()[0]}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected `name: value` lines")
    return content


def _named(layer: Mapping[str, Any], kind: str) -> dict[str, Mapping[str, Any]]:
    """Return the layer's `variants` or `grids` by name, after checking their form."""
    given = layer.get(kind) or {}
    if not isinstance(given, Mapping):
        raise InputError(f"{kind}: expected `name: overrides` entries")
    entries = {str(name): changes or {} for name, changes in given.items()}
    for name, changes in entries.items():
        if not re.fullmatch(VARIANT_NAME, name) or name.lower() == "reference":
            raise InputError(
                f"{kind}: {name!r} cannot name a folder; use up to 64 letters, digits and "
                "_ . + -, and not `reference`"
            )
        if kind == "grids" and ("+" in name or len(name) > MAX_GRID_NAME):
            raise InputError(f"grids: {name!r} may have up to {MAX_GRID_NAME} characters, and no +")
        if not isinstance(changes, Mapping):
            raise InputError(f"{kind}.{name}: expected settings to override")
        if fixed := [key for key in TOP_LEVEL if key in changes]:
            raise InputError(
                f"{kind}.{name}.{fixed[0]}: {kind} cannot override {fixed[0]}; "
                "set it at the top level"
            )
    return entries


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` with the changes applied, within nested mappings too."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            value = _merge(base[key], value)
        merged[key] = value
    return merged


def _validate(schema: type[Model], values: Mapping[str, Any], where: str) -> Model:
    """Return the values as that schema, or raise an InputError about one wrong setting."""
    try:
        return schema.model_validate(values)
    except ValidationError as failure:
        # A misspelt key is the likeliest cause of any other error.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        path = [key for key in error["loc"] if isinstance(key, str)]
        problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if error["type"] == "extra_forbidden":
            problem = f"no such setting; {_suggest_setting(path)}"
            if ":" in path[-1]:
                problem += " A colon needs a space after it."
        elif error["type"] == "model_type":
            problem = "should hold `name: value` entries"
        elif not isinstance(error["input"], Mapping):
            problem += f" (got {error['input']!r})"
        raise InputError(f"{'.'.join(path) or 'settings'}{where}: {problem}") from failure


def _suggest_setting(path: list[str]) -> str:
    sections: dict[str, Any] = Settings().model_dump()
    if len(path) > 1:
        return _suggest(path[-1], sections[path[0]], sections[path[0]])
    dotted = [f"{section}.{name}" for section in sections for name in sections[section]]
    return _suggest(path[-1], [*TOP_LEVEL, *sections, *dotted], [*TOP_LEVEL, *sections])


def _suggest(word: str, near: Iterable[str], choices: Iterable[str]) -> str:
    """Return advice on a wrong word: a similar name from `near`, or else all the choices."""
    if nearest := difflib.get_close_matches(word.lower(), sorted(near), n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"the choices are {', '.join(sorted(choices))}."
