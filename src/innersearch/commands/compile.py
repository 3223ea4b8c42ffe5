"""`innersearch compile`."""

import sys
from pathlib import Path
from typing import Any

from innersearch.controller.opening import open_trained
from innersearch.errors import InputError
from innersearch.llama.program import Program
from innersearch.llama.runtimes import require_the_extra
from innersearch.llama.trained import TrainedProgram
from innersearch.tokens.words import Language


def run(folder: Path, nodes: int, levels: int, weights: Path | None, gguf: Path | None) -> int:
    language = Language(nodes, levels)
    require_the_extra("compile")
    from innersearch.llama.folder import write_checkpoint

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
    if path is None:
        return Program(language)
    trained = open_trained(path)
    if not trained.is_language_model:
        raise InputError(f"{path} holds no language model; train one with learn(…, causal=True)")
    network: Any = trained.model
    return TrainedProgram(language, network.final_weights())
