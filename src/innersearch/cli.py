"""The `innersearch` command: its arguments and its exit status."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from innersearch.errors import InputError


def main(arguments: list[str] | None = None) -> int:
    # The products are small, so more threads would only wait for each other.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    options = vars(_parser().parse_args(arguments))
    command = import_module(f"innersearch.commands.{options.pop('command')}")
    try:
        return command.run(**options)
    except InputError as error:
        print(f"innersearch: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="innersearch", description="Transformers that run tree search in their own tokens."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> Any:
        return commands.add_parser(name, help=purpose, description=purpose).add_argument

    add = command("diff", "compare seeds' or variants' folders; exit 1 if they differ")
    add("first", type=Path, metavar="A", help="results/VARIANT or results/VARIANT/seed-N")
    add("others", type=Path, nargs="+", metavar="B", help="each is compared with A")
    add("--tolerance", type=float, default=0, help="the largest absolute change that agrees")
    add("--json", action="store_true", dest="as_json", help="print the comparison as JSON")
    add("--plot", type=Path, metavar="FILE", help="overlay the curves, as PNG or PDF")

    add = command("export", "write a constructed controller's dense weights")
    add("--problem", choices=["greedy", "dfs"], required=True)
    add("--causal", action="store_true", help="for a model with a causal mask")
    add("--nodes", type=int, required=True, metavar="S", help="the most nodes of a tree")
    add("--reward-bound", type=float, required=True, metavar="R", help="the largest |reward|")
    add("--gap", type=float, required=True, metavar="D", help="the least gap between siblings")
    add("--out", type=Path, required=True, metavar="FILE", help="a safetensors file")
    return parser
