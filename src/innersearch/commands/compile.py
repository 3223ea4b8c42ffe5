"""`innersearch compile`."""

import sys
from pathlib import Path

from innersearch.language.llama.program import Program
from innersearch.language.llama.runtimes import require_the_extra
from innersearch.language.llama.trained import TrainedProgram, require_trained_language
from innersearch.language.words import Language


def run(folder: Path, nodes: int, levels: int, weights: Path | None, gguf: Path | None) -> int:
    """Write a stock Llama checkpoint into a folder, and say what it accepts."""
    language = Language(nodes, levels)
    require_the_extra("compile")
    from innersearch.language.llama.folder import write_checkpoint

    program = program_for(language, weights)
    write_checkpoint(folder, program, gguf)
    verb = "runs" if weights else "is exact"
    print(
        f"innersearch: {folder} takes up to {nodes:,} nodes and the rewards 0 to {levels - 1}. "
        f"It {verb} in {', '.join(program.precisions)}.",
        file=sys.stderr,
    )
    return 0


def program_for(language: Language, path: Path | None) -> Program | TrainedProgram:
    """Return the program of the trained weights at `path`, or without any the construction."""
    if path is None:
        return Program(language)
    # The construction needs no torch.
    from innersearch.language.llama.precisions import precisions_of
    from innersearch.language.model import LanguageModel

    model = LanguageModel.open(path)
    weights, search = model.network.final_weights(), model.format.search
    require_trained_language(language)
    return TrainedProgram(language, weights, search, precisions_of(weights, search))
