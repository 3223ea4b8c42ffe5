"""From config.yaml and the command line to checked settings, or to one clear message."""

import difflib
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from innersearch.errors import InputError
from innersearch.experiments.schema import Settings
from innersearch.experiments.section import Grid, Positive, Section, Whole
from innersearch.plumbing.files import read_text

QUOTES = (
    "a name that looks like a number needs quotes, as in '2031_05', "
    "both where the variant is defined and in --config \"use='2031_05'\""
)


def _name(value: Any) -> Any:
    if isinstance(value, int | float):
        raise ValueError(QUOTES)
    return value


class Selection(Section):
    """What to run. A variant cannot override these."""

    use: Grid[Annotated[str, BeforeValidator(_name)]] = ["paper"]
    """The variant, or a list of them."""
    seeds: Grid[Annotated[Whole, Field(ge=0, le=10**18)]] = [0]
    """The seed, or a list of them."""
    max_days: Positive = 14
    """A run that is estimated to take longer is refused."""
    max_memory_gb: Positive | None = None
    """A job that is estimated to need more is refused. The default is this machine's memory."""


VARIANT_NAME = r"[\w][\w.+-]{0,63}"
_TOP_LEVEL = [*Selection.model_fields, "variants"]
Model = TypeVar("Model", bound=BaseModel)


class Plan:
    """The variants and seeds to run. A target's path may name any other variant too."""

    def __init__(self, layers: list[Mapping[str, Any]]):
        chosen = {k: v for layer in layers for k, v in layer.items() if k in Selection.model_fields}
        self.selection = _validate(Selection, chosen, "")
        self.seeds = self.selection.seeds
        self._layers, self._defined = layers, [_variants(layer) for layer in layers]
        self.settings, self.values = cache(self._settings), cache(self._values)
        self.variants = {name: self.settings(name) for name in self.selection.use}

    def _settings(self, variant: str) -> Settings:
        """Apply each layer in turn: first its settings, then what its variant changes."""
        names = {"paper"}.union(*self._defined)
        if variant not in names:
            advice = QUOTES if variant[:1].isdigit() else _suggest(variant, names, names)
            raise InputError(f"use: there is no variant {variant!r}; {advice}")
        merged: dict[str, Any] = {}
        for layer, variants in zip(self._layers, self._defined, strict=True):
            merged = _merge(merged, {k: v for k, v in layer.items() if k not in _TOP_LEVEL})
            merged = _merge(merged, variants.get(variant, {}))
        return _validate(Settings, merged, "" if variant == "paper" else f" (in variant {variant})")

    def _values(self, variant: str) -> dict[str, Any]:
        """By `section.name`, as the provenance holds them."""
        sections = self.settings(variant).model_dump(mode="json")
        return {
            f"{section}.{name}": value
            for section, values in sections.items()
            for name, value in values.items()
        }


def load_plan(*sources: Path | Mapping[str, Any]) -> Plan:
    return Plan([read_config(each) if isinstance(each, Path) else each for each in sources])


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
    return _suggest(path[-1], [*_TOP_LEVEL, *sections, *dotted], [*_TOP_LEVEL, *sections])


def _suggest(word: str, near: Iterable[str], choices: Iterable[str]) -> str:
    """A name from `near` if one is much like the word, and otherwise all the choices."""
    if nearest := difflib.get_close_matches(word.lower(), sorted(near), n=1):
        return f"did you mean {nearest[0]!r}?"
    return f"the choices are {', '.join(sorted(choices))}."
