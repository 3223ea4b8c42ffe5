"""A run's settings, from config.yaml, a user's own Snakefile and Snakemake's command line."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from snakemake.cli import parse_config

from innersearch.errors import InputError
from innersearch.experiments.schema import Settings
from innersearch.pipeline.bridge.internals import Workflow
from innersearch.pipeline.bridge.slips import refuse_repeated_options
from innersearch.pipeline.config import TOP_LEVEL, Plan, load_plan, read_config

OUR_KEYS = {*TOP_LEVEL, *Settings.model_fields}


def read_plan(defaults: Path, workflow: Workflow) -> Plan:
    """In rising precedence: the defaults, a user's `configfile:`, --configfile and --config.

    The other keys of that user's file are theirs, wherever they are given.
    """
    if workflow.is_main_process:
        refuse_repeated_options(sys.argv[1:])
        _refuse_dropped_values(workflow.config_arguments)
    own = [read_config(path) for path in workflow.own_config_files]
    theirs = {key for layer in own for key in layer} - OUR_KEYS
    given = [read_config(x) if isinstance(x, Path) else x for x in workflow.config_layers]
    layers = [{k: v for k, v in layer.items() if k not in theirs} for layer in (*own, *given)]
    return load_plan(defaults, *layers)


def refuse_late_config(files: list[Path]) -> None:
    """They were named after our rules had been read."""
    for path in files:
        if ours := sorted(OUR_KEYS & read_config(path).keys()):
            raise InputError(f"{path} sets {ours[0]}, so put its configfile: before include:")


def _refuse_dropped_values(entries: list[str]) -> None:
    final = dict(_leaves(parse_config(entries)))
    for entry in entries:
        for name, value in _leaves(parse_config([entry])):
            if name not in final or final[name] != value:
                raise InputError(
                    f"--config gives {name} twice, and Snakemake would keep only the last; "
                    "give it once, and write several values as [a,b]"
                )


def _leaves(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
