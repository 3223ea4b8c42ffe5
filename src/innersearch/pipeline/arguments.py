"""A run's settings, from the config files and from what Snakemake gathers in `config`."""

import argparse
import copy
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from innersearch.errors import InputError
from innersearch.experiments.schema import Settings
from innersearch.pipeline.config import TOP_LEVEL, Plan, load_plan, read_config

OUR_KEYS = {*TOP_LEVEL, *Settings.model_fields}
# A value such as 030, after a colon, in a list or after a dash, and outside a comment.
LEADING_ZERO = re.compile(r"^(?:[^#]*[:,\[]|\s*-)\s*(0\d+)\s*(?:[,\]}#]|$)")


def read_plan(defaults: Path, config: Mapping[str, Any], is_included: bool) -> Plan:
    """Return the run's plan, from the config files and the command line.

    In rising precedence, its sources are the defaults, this folder's config.yaml, `config`, and
    --config. If another Snakefile includes ours, the folder's config.yaml and all keys but ours
    belong to that Snakefile, and are ignored.
    """
    options = config_options(sys.argv[1:])
    for path in filter(Path.is_file, options.files):
        check_config_file(path)
    if is_included:
        files = [defaults]
        config = our_part(config)
    else:
        local = Path("config.yaml")
        files = [defaults, local] if local.exists() and not local.samefile(defaults) else [defaults]
    return load_plan(*files, copy.deepcopy(config), _named_in(options.entries, config))


def our_part(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of Snakemake's `config` that belong to this workflow."""
    return {key: value for key, value in config.items() if key in OUR_KEYS}


def config_options(arguments: list[str]) -> argparse.Namespace:
    """Parse a command line's --config values as `entries`, and its config files as `files`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", dest="entries", nargs="*", default=[])
    parser.add_argument(
        "--configfile", "--configfiles", dest="files", nargs="*", default=[], type=Path
    )
    return parser.parse_known_args(arguments)[0]


def _named_in(entries: list[str], config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings that --config names. They beat a variant that a config file defines."""
    named = {}
    for entry in entries:
        section, _, text = entry.partition("=")
        if section in Settings.model_fields and isinstance(config.get(section), Mapping):
            names = _entry(text)
            named[section] = {k: value for k, value in config[section].items() if k in names}
        elif section == "variants" and isinstance(config.get(section), Mapping):
            named[section] = _entry(text)
    return named


def _entry(text: str) -> dict[str, Any]:
    """Parse the value of one --config entry. Every scalar stays text, as it does in Snakemake."""
    try:
        entry = YAML(typ="base", pure=True).load(text)
    except YAMLError as error:
        raise InputError(f"--config: {text} is not YAML, or gives a name twice") from error
    return entry if isinstance(entry, dict) else {}


def check_config_file(path: Path) -> None:
    """Refuse a config file that Snakemake would misread.

    Snakemake's reader keeps the last of a repeated key, and takes 030 for 24.
    """
    read_config(path)
    try:
        lines = path.read_text(encoding="utf-8").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: Snakemake reads this file, so save it as UTF-8") from None
    for number, line in enumerate(lines, start=1):
        if found := LEADING_ZERO.match(line):
            raise InputError(f"{path}, line {number}: write {found[1]} without its leading zero")
