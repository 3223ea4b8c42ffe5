"""Write a checkpoint's folder, whole or not at all."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import safetensors.numpy

from innersearch.errors import InputError
from innersearch.llama import manifest
from innersearch.llama.card import model_card
from innersearch.llama.compiler import Compiled, compile_program, special_ids
from innersearch.llama.gguf_file import write_gguf
from innersearch.llama.program import Program
from innersearch.llama.vocabulary import CHAT_TEMPLATE
from innersearch.llama.words import END, START, UNKNOWN, Language
from innersearch.plumbing.files import refuse_to_replace, write_whole


def write_checkpoint(folder: Path, language: Language, gguf: Path | None = None) -> None:
    """An earlier checkpoint is replaced. The GGUF file may lie in the folder or outside it."""
    _check_replaceable(folder)
    if gguf:
        _check_gguf_place(gguf, folder)
    model, target = compile_program(Program(language)), folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        for name, content in _files(model).items():
            (draft / name).write_bytes(content)
        if gguf and gguf.resolve().parent == target:
            write_gguf(draft / gguf.name, model)
        elif gguf:
            write_gguf(Path(scratch, "gguf"), model)
            write_whole(gguf, Path(scratch, "gguf").read_bytes())
        manifest.write(draft, language)
        if target.exists():
            target.rename(Path(scratch, "old"))
        draft.rename(target)


def _check_replaceable(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file; name a new or an empty folder")
    if foreign := manifest.foreign_files(folder):
        raise InputError(
            f"{folder} holds {foreign[0]!r}, which `compile` did not write or which has changed "
            "since; name a new or an empty folder"
        )
    if folder.samefile(Path.cwd()):
        raise InputError("the working folder cannot be replaced; name a folder inside it")


def _check_gguf_place(gguf: Path, folder: Path) -> None:
    if gguf.suffix.lower() != ".gguf":
        raise InputError(f"--gguf takes a file whose name ends in .gguf, not {gguf}")
    refuse_to_replace(
        gguf, rb"GGUF.{,100}general\.name.{8}\0{4}innersearch", "a GGUF file of innersearch"
    )
    place, target = gguf.resolve(), folder.resolve()
    if target.is_relative_to(place) or (place.is_relative_to(target) and place.parent != target):
        raise InputError(f"{gguf} must lie directly in {folder}, or outside it")


def _files(model: Compiled) -> dict[str, bytes]:
    # transformers 5 writes configs whose rotary base version 4 ignores, and these suit both.
    tokenizer_config = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": START,
        "eos_token": END,
        "unk_token": UNKNOWN,
        "pad_token": UNKNOWN,
        "chat_template": CHAT_TEMPLATE,
        "padding_side": "left",
        "model_max_length": model.program.language.context,
        "model_input_names": ["input_ids", "attention_mask"],
        "clean_up_tokenization_spaces": False,
    }
    # Without a length, `generate` may stop after 20 tokens.
    generation = {"do_sample": False, "max_length": model.program.language.context}
    return {
        "README.md": model_card(model).encode(),
        "config.json": _json(model.config),
        "generation_config.json": _json(generation | special_ids(model.vocabulary)),
        "model.safetensors": safetensors.numpy.save(model.tensors, {"format": "pt"}),
        "tokenizer.json": model.vocabulary.tokenizer().to_str(pretty=True).encode(),
        "tokenizer_config.json": _json(tokenizer_config),
    }


def _json(content: dict[str, Any]) -> bytes:
    return (json.dumps(content, indent=1) + "\n").encode()
