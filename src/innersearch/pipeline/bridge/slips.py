"""Slips on Snakemake's command line that it would pass over, or meet with a traceback."""

import argparse
from pathlib import Path

from innersearch.errors import InputError

# Each takes a list, and a second use replaces the first.
LIST_OPTIONS = [
    "--allowed-rules",
    "--config -C",
    "--configfile --configfiles",
    "--consider-ancient",
    "--forcerun -R",
    "--omit-from -O",
    "--prioritize -P",
    "--rerun-triggers",
    "--resources --res",
    "--set-resources",
    "--set-threads",
    "--until -U",
]


def refuse_repeated_options(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for spellings in map(str.split, LIST_OPTIONS):
        parser.add_argument(*spellings, action="append", nargs="*", default=[], dest=spellings[0])
    for option, uses in vars(parser.parse_known_args(arguments)[0]).items():
        if len(uses) > 1:
            raise InputError(
                f"Snakemake would keep only the last {option}; put all values after one"
            )


def refuse_misplaced_values(arguments: list[str]) -> None:
    option = ""
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if argument.startswith("-"):
            option = argument
        elif option in ("--configfile", "--configfiles") and not Path(argument).is_file():
            raise InputError(f"no config file {argument!r}; targets come first")
        elif option in ("--config", "-C") and not equals:
            raise InputError(
                f"{argument!r} follows --config but is not NAME=VALUE; targets come first"
            )
        elif option in ("--config", "-C") and "." in key:
            section, _, name = key.partition(".")
            raise InputError(
                f"write --config '{section}={{{name}: {value}}}' instead of {argument}"
            )
