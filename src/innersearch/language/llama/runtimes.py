"""Other people's programs running a compiled model, for the benchmark and for checks."""

import subprocess
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from innersearch.errors import InputError
from innersearch.language.words import END

LLAMA_CPP = "llama-completion"
MOST_TRIES = 8


def require_the_extra(work: str) -> None:
    """Raise an error that names `work`, unless the packages of the extra `llama` are usable."""
    if not (find_spec("tokenizers") and find_spec("gguf") and find_spec("transformers")):
        raise InputError(f"{work} needs innersearch[llama]; in the clone, pip install '.[llama]'")
    if not version("tokenizers").startswith("0."):
        raise InputError(f"{work} needs tokenizers below version 1; pip install 'tokenizers<1'")


def in_transformers(config: dict[str, Any], tensors: dict[str, np.ndarray], **options: Any) -> Any:
    """Return a compiled model in transformers, with no folder. The options are for loading it."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM  # optional, and slow to import
    from transformers.utils import logging

    logging.disable_progress_bar()
    state = {name: torch.from_numpy(tensor) for name, tensor in tensors.items()}
    return LlamaForCausalLM.from_pretrained(
        None, config=LlamaConfig(**config), state_dict=state, **options
    )


def until_it_strays(llama: Any, tokenizer: Any, prompt: str, completion: str) -> str:
    """Return what greedy decoding writes, up to and with its first word off the completion.

    One pass over the whole text gives that, since until then the model has read the same words.
    """
    import torch

    text = tokenizer.encode(prompt + completion + END).ids
    wanted = text[len(tokenizer.encode(prompt).ids) :]
    with torch.no_grad():
        logits = llama(
            torch.tensor([text[:-1]]), logits_to_keep=len(wanted), use_cache=False
        ).logits
    written = []
    for token, right in zip(logits[0].argmax(dim=-1).tolist(), wanted, strict=True):
        written.append(token)
        if token != right:
            break
    return str(tokenizer.decode(written, skip_special_tokens=False))


class Transformers:
    """A checkpoint that is loaded in transformers. Call it to continue a prompt."""

    def __init__(self, folder: Path, precision: str = "float32"):
        from transformers import AutoModelForCausalLM, AutoTokenizer  # optional, and slow to import

        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=precision)

    def __call__(self, prompt: str, limit: int, with_start: bool = True) -> list[str]:
        """Return the words of at most `limit` new tokens, with the end token if there is one."""
        inputs = self.tokenizer(prompt, return_tensors="pt", add_special_tokens=with_start)
        given = inputs["input_ids"].shape[1]
        (output,) = self.model.generate(**inputs, max_length=given + limit)
        return _words(str(self.tokenizer.decode(output[given:])))


class LlamaCpp:
    """A GGUF file that llama.cpp runs. Call it to continue a prompt."""

    def __init__(self, gguf: Path, *flags: str):
        self._command = [LLAMA_CPP, "--model", str(gguf), "--threads", "1", *flags]
        self._command += ["--temp", "0", "--special", "--no-display-prompt"]

    def __call__(self, prompt: str, limit: int) -> list[str]:
        """Return the words of at most `limit` new tokens, with the end token if there is one."""
        command = [*self._command, "--predict", str(limit), "--prompt", prompt]
        # On a busy machine the program may exit before it has printed its last words. A model
        # stops only at its end token or at the limit, so we can tell, and ask again.
        for _ in range(MOST_TRIES):
            words = _words(subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True))
            if END in words or len(words) >= limit:
                break
        return words


def _words(text: str) -> list[str]:
    """Split a text into words, up to and with the end token.

    llama.cpp adds a remark of its own after that.
    """
    walk, end, _ = text.partition(END)
    return f"{walk} {end}".split()
