"""From config.yaml and the command line to checked settings, or to one clear message."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from innersearch.errors import InputError
from innersearch.experiments.schema import Settings
from innersearch.experiments.section import Grid, Section, Whole
from innersearch.plumbing.files import read_text


class Selection(Section):
    """What to run. A variant cannot override these."""

    use: Grid[str] = ["paper"]
    """The variant, or a list of them."""
    seeds: Grid[Annotated[Whole, Field(ge=0, le=10**18)]] = [0]
    """The seed, or a list of them."""


@dataclass(frozen=True)
class Plan:
    """The resolved settings of the variants in use, and the seeds to run them on."""

    variants: dict[str, Settings]
    seeds: list[int]


VARIANT_NAME = r"[\w][\w.+-]{0,63}"
_TOP_LEVEL = [*Selection.model_fields, "variants"]
Model = TypeVar("Model", bound=BaseModel)


def load_plan(*sources: Path | Mapping[str, Any]) -> Plan:
    """Apply each layer in turn: first its settings, then what its variant changes."""
    layers = [read_config(each) if isinstance(each, Path) else each for each in sources]
    chosen = {k: v for layer in layers for k, v in layer.items() if k in Selection.model_fields}
    selection = _validate(Selection, chosen, "")
    defined = [_variants(layer) for layer in layers]
    names = {"paper"}.union(*defined)
    plan = Plan({}, selection.seeds)
    for name in selection.use:
        if name not in names:
            raise InputError(f"use: there is no variant {name!r}; {_suggest(name, names)}")
        merged: dict[str, Any] = {}
        for layer, variants in zip(layers, defined, strict=True):
            merged = _merge(merged, {k: v for k, v in layer.items() if k not in _TOP_LEVEL})
            merged = _merge(merged, variants.get(name, {}))
        where = "" if name == "paper" else f" (in variant {name})"
        plan.variants[name] = _validate(Settings, merged, where)
    return plan


def read_config(path: Path) -> dict[str, Any]:
    """YAML 1.2, in which 1e-3 is a number, 010 is ten and a repeated key is an error."""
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


def _variants(layer: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    given = layer.get("variants") or {}
    if not isinstance(given, Mapping):
        raise InputError("variants: expected `name: overrides` entries")
    variants = {str(name): overrides or {} for name, overrides in given.items()}
    for name, overrides in variants.items():
        if not re.fullmatch(VARIANT_NAME, name) or name.lower() == "reference":
            raise InputError(
                f"variants: {name!r} cannot name a folder; use up to 64 letters, digits and "
                "_ . + -, and not `reference`"
            )
        if not isinstance(overrides, Mapping):
            raise InputError(f"variants.{name}: expected settings to override")
        if fixed := [key for key in _TOP_LEVEL if key in overrides]:
            raise InputError(f"variants.{name}.{fixed[0]}: a variant cannot override {fixed[0]}")
    return variants


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            value = _merge(base[key], value)
        merged[key] = value
    return merged


def _validate(schema: type[Model], values: Mapping[str, Any], where: str) -> Model:
    try:
        return schema.model_validate(values)
    except ValidationError as failure:
        # A misspelt key is the likeliest cause of any other error.
        error = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        path = [key for key in error["loc"] if isinstance(key, str)]
        problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if error["type"] == "extra_forbidden":
            problem = f"no such setting; {_suggest(path[-1], _keys_beside(path))}"
            if ":" in path[-1]:
                problem += " A colon needs a space after it."
        elif error["type"] == "model_type":
            problem = "should hold `name: value` entries"
        elif not isinstance(error["input"], Mapping):
            problem += f" (got {error['input']!r})"
        raise InputError(f"{'.'.join(path) or 'settings'}{where}: {problem}") from failure


def _keys_beside(path: list[str]) -> list[str]:
    sections: dict[str, Any] = Settings().model_dump()
    if len(path) > 1:
        return list(sections[path[0]])
    return [*_TOP_LEVEL, *sections, *(f"{s}.{key}" for s in sections for key in sections[s])]


def _suggest(word: str, valid: Iterable[str]) -> str:
    (nearest,) = difflib.get_close_matches(word.lower(), sorted(valid), n=1, cutoff=0)
    return f"did you mean {nearest!r}?"
