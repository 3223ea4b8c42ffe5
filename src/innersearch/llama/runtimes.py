"""Other people's programs running a compiled model, for the benchmark and for checks."""

import subprocess
from pathlib import Path

from innersearch.llama.words import END

LLAMA_CPP = "llama-completion"


class Transformers:
    def __init__(self, folder: Path, precision: str = "float32"):
        from transformers import AutoModelForCausalLM, AutoTokenizer  # optional, and slow to import

        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=precision)

    def __call__(self, prompt: str, limit: int, with_start: bool = True) -> list[str]:
        """The words that follow the prompt, with the end token if there is one."""
        inputs = self.tokenizer(prompt, return_tensors="pt", add_special_tokens=with_start)
        (output,) = self.model.generate(**inputs, max_new_tokens=limit)
        return _words(str(self.tokenizer.decode(output[inputs["input_ids"].shape[1] :])))


class LlamaCpp:
    def __init__(self, gguf: Path):
        self._command = [LLAMA_CPP, "--model", str(gguf), "--threads", "1"]
        self._command += ["--temp", "0", "--special", "--no-display-prompt"]

    def __call__(self, prompt: str, limit: int) -> list[str]:
        command = [*self._command, "--predict", str(limit), "--prompt", prompt]
        return _words(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def _words(text: str) -> list[str]:
    """llama.cpp adds a remark of its own after the end."""
    walk, end, _ = text.partition(END)
    return f"{walk} {end}".split()
