"""The `innersearch` command: its arguments and its exit status."""

import argparse
import io
import math
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from innersearch.errors import InputError, explain


def main(arguments: list[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit status."""
    # The products are small, so more threads would only wait for each other.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    options = vars(_parser().parse_args(arguments))
    command = import_module(f"innersearch.commands.{options.pop('command')}")
    try:
        status = command.run(**options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as after `| head`
        _drop_pending_output()
        return 141  # a shell's status for SIGPIPE
    except InputError as error:
        explain(error)
        return 2
    except OSError as error:
        explain(error)
        _drop_pending_output()
        return 2
    except KeyboardInterrupt:
        return 130  # a shell's status for SIGINT


def _drop_pending_output() -> None:
    """Close standard output, and ignore any failure to write what is pending.

    Python would otherwise try to write it once more on exit, and fail with a traceback.
    """
    with suppress(OSError):
        sys.stdout.close()


def number(text: str) -> float:
    """Parse a decimal or a fraction, such as 0.1 or 1/64. A zero denominator gives NaN."""
    numerator, slash, denominator = text.partition("/")
    if not slash:
        return float(text)
    return float(numerator) / (float(denominator) or math.nan)


def rewards(text: str) -> list[int]:
    """Parse digits with commas between them, such as 0,1,2."""
    parts = [part.strip() for part in text.split(",")]
    if not all(len(part) == 1 and part.isdecimal() for part in parts):
        raise argparse.ArgumentTypeError(f"write single digits with commas, as 0,1,2, not {text!r}")
    return [int(part) for part in parts]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="innersearch", description="Transformers that run tree search in their own tokens."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> Any:
        """Add a command, and return the function that adds an argument to it."""
        return commands.add_parser(name, help=purpose, description=purpose).add_argument

    add = command("solve", "search your own tree with a Transformer's weights")
    add("file", type=Path, metavar="FILE", help="CSV, JSON, YAML, Newick, DOT or GraphML")
    add("--reward", metavar="NAME", help="the field that holds the rewards, or none for file order")
    add("--policy", choices=["dfs", "greedy", "best-first"], help="dfs by default")
    add("--causal", action="store_true", help="use the causal controller, for large trees")
    add("--weights", type=Path, metavar="FILE", help="use stored weights, exported or trained")
    add("--goal", metavar="NODE", help="stop at this node")
    add("--raw-rewards", action="store_true", help="pass the rewards, and not sibling ranks")
    add("--json", action="store_true", dest="as_json", help="print the walk as JSON")
    add("--html", type=Path, metavar="FILE", help="write a page that steps through the walk")

    add = command("prove", "prove that weights are right on every tree; exit 1 if that fails")
    add("file", type=Path, metavar="FILE", help="stored weights, or a trained Llama's folder")
    add("--nodes", type=int, metavar="S", help="the most nodes of a tree; by default the model's")
    add("--gap", type=number, default=0.1, metavar="D", help="the least gap between siblings; 0.1")
    add("--json", action="store_true", dest="as_json", help="print the result as JSON")

    add = command("game24", "make 24 from four numbers with + - * /")
    add("numbers", type=int, nargs=4, metavar="N", help="whole numbers from 0 to 999")
    add("--json", action="store_true", dest="as_json", help="print the answer as JSON")
    add("--html", type=Path, metavar="FILE", help="write a page that steps through the search")

    add = command("reproduce", "run the workflow in a folder; by default it makes Figure 1")
    add("folder", type=Path, metavar="DIR")
    rest = add("arguments", nargs=argparse.REMAINDER, help="for Snakemake: targets, then options")
    rest.required = False  # or the error for a missing DIR would ask for these too

    add = command("diff", "compare seeds' or variants' folders; exit 1 if they differ")
    add("first", type=Path, metavar="A", help="results/VARIANT or results/VARIANT/seed-N")
    add("others", type=Path, nargs="+", metavar="B", help="each is compared with A")
    add("--tolerance", type=float, default=0, help="the largest absolute change that agrees")
    add("--across-seeds", action="store_true", help="judge against the noise between seeds")
    add("--error-rate", type=number, metavar="P", help="its chance of any false alarm; 0.01")
    add("--json", action="store_true", dest="as_json", help="print the comparison as JSON")
    add("--plot", type=Path, metavar="FILE", help="draw the comparison, as PNG or PDF")

    add = command("export", "write a controller's dense weights")
    add("--problem", choices=["greedy", "dfs", "best-first"], help="the construction to write")
    add("--weights", type=Path, metavar="FILE", help="or a trained model of the paper's class")
    add("--causal", action="store_true", help="for a model with a causal mask")
    add("--nodes", type=int, required=True, metavar="S", help="the most nodes of a tree")
    add("--reward-bound", type=number, required=True, metavar="R", help="the largest |reward|")
    add("--gap", type=number, required=True, metavar="D", help="the least gap between siblings")
    add("--out", type=Path, required=True, metavar="FILE", help="a safetensors file")

    add = command("compile", "write a stock Llama checkpoint that runs a search")
    add("folder", type=Path, metavar="DIR", help="a new folder, or an earlier checkpoint's")
    add("--nodes", type=int, default=2046, metavar="S", help="the most nodes of a tree; 2046")
    add("--levels", type=int, default=10, metavar="K", help="rewards run from 0 to K - 1; 10")
    add("--weights", type=Path, metavar="FILE", help="a trained language model, in place of ours")
    add("--gguf", type=Path, metavar="FILE", help="also write the model for llama.cpp")

    add = command("prompt", "write your own tree as the prompt of a compiled Llama")
    add("file", type=Path, metavar="FILE", help="any tree that solve reads")
    add("--reward", metavar="NAME", help="the field that holds the rewards, or none for file order")
    add("--model", type=Path, required=True, metavar="DIR", help="the folder that compile wrote")
    add("--json", action="store_true", dest="as_json", help="also give each word's node")

    add = command("dataset", "write prompts and their walks as JSON Lines, for any language model")
    add("file", type=Path, metavar="FILE")
    sizes = {"dest": "sizes", "nargs": "+", "required": True}
    add("--nodes", type=int, metavar="S", help="the sizes of the trees", **sizes)
    add("--count", type=int, default=100, metavar="N", help="the trees of each size; 100")
    add("--chat", action="store_true", help="add the standard instruction, as a chat's messages")
    add("--teacher", default="dfs", metavar="T", help="dfs, greedy or best-first; dfs by default")
    add("--order", type=rewards, metavar="R,R", help="the rewards to enter, in order; 9 down to 0")
    add("--goals", type=rewards, metavar="R,R", help="the rewards at which the search ends")
    add("--no-backtracking", action="store_true", help="end where the search would first return")
    add("--children", type=int, metavar="K", help="the most children of a node; 2, 4 or 10")
    add("--split", choices=["test", "train"], default="test", help="they share no tree; test")
    add("--seed", type=int, default=0, metavar="K", help="0 by default")
    add("--names", type=int, metavar="M", help="draw from the first M names; S, and at least 26")

    add = command("score", "judge and compare models' responses to the prompts of a dataset")
    add("files", type=Path, nargs="+", metavar="FILE", help="answered rows, or Inspect's .eval log")
    add("--teacher", metavar="T", help="the search that judges rows which name none; dfs")
    add("--details", type=Path, metavar="FILE", help="write each verdict, as JSON Lines or .csv")
    add("--plot", type=Path, metavar="FILE", help="draw models against sizes, as PNG or PDF")
    add("--json", action="store_true", dest="as_json", help="print the table's rows as JSON")
    return parser
