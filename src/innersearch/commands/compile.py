"""`innersearch compile`."""

import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from innersearch.errors import InputError
from innersearch.llama.words import Language


def run(folder: Path, nodes: int, levels: int, gguf: Path | None) -> int:
    language = Language(nodes, levels)
    if not (find_spec("tokenizers") and find_spec("gguf")):
        raise InputError("compile needs innersearch[llama]; in the clone, pip install '.[llama]'")
    if not version("tokenizers").startswith("0."):
        raise InputError("compile needs tokenizers below version 1; pip install 'tokenizers<1'")
    from innersearch.llama.folder import write_checkpoint

    write_checkpoint(folder, language, gguf)
    print(
        f"innersearch: {folder} takes up to {nodes:,} nodes and the rewards 0 to {levels - 1}. "
        f"It is exact in {', '.join(language.precisions)}.",
        file=sys.stderr,
    )
    return 0
