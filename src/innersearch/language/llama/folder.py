"""Writing a checkpoint's folder, whole or not at all."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import safetensors.numpy

from innersearch.errors import InputError
from innersearch.language.llama import manifest
from innersearch.language.llama.card import circuit_of, model_card
from innersearch.language.llama.compiler import AnyProgram, Compiled, compile_program, special_ids
from innersearch.language.llama.gguf_file import write_gguf
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.llama.vocabulary import CHAT_TEMPLATE
from innersearch.language.proving.folders.places import CIRCUIT
from innersearch.language.proving.folders.proof import prove_folder
from innersearch.language.proving.folders.settings import (
    CONFIG,
    GENERATION,
    TOKENIZER,
    TOKENIZER_CONFIG,
)
from innersearch.language.proving.folders.tensors import TENSORS
from innersearch.language.words import END, START, UNKNOWN
from innersearch.plumbing.files import followed, keep_permissions, refuse_to_replace, write_whole
from innersearch.plumbing.scratch import scratch_beside


def write_checkpoint(folder: Path, program: AnyProgram, gguf: Path | None = None) -> None:
    """Compile a program into a folder, which replaces an earlier checkpoint there.

    The GGUF file may lie in the folder or outside it.
    """
    target = followed(folder)
    _check_replaceable(folder)
    if gguf:
        _check_gguf_place(gguf, folder)
    model = compile_program(program)
    with scratch_beside(target) as scratch:
        draft = scratch / "new"
        draft.mkdir()
        _write_files(draft, model)
        if gguf and followed(gguf).parent == target:
            write_gguf(draft / followed(gguf).name, model)
        elif gguf:
            write_gguf(scratch / "gguf", model)
            write_whole(gguf, (scratch / "gguf").read_bytes())
        search = program.search.name if isinstance(program, TrainedProgram) else None
        manifest.write(draft, program.language, search)
        _replace_folder(target, draft, scratch / "old")


def _write_files(folder: Path, model: Compiled) -> None:
    """Write the model, and then a card and a circuit that say what is proved of these files."""
    tensors = safetensors.numpy.save(model.tensors, {"format": "pt"})
    files = {TENSORS: tensors, CIRCUIT: _json(circuit_of(model.program)), **_settings(model)}
    for name, content in files.items():
        (folder / name).write_bytes(content)
    proof = None
    if isinstance(model.program, TrainedProgram):
        proof = prove_folder(folder, subject="this Llama")
        (folder / CIRCUIT).write_bytes(_json(circuit_of(model.program, proof)))
    (folder / "README.md").write_bytes(model_card(model, proof).encode())


def _replace_folder(target: Path, draft: Path, discarded: Path) -> None:
    """Rename the draft to `target`, once any folder that is there has moved to `discarded`."""
    for path in draft.iterdir():
        keep_permissions(target / path.name, path)
    keep_permissions(target, draft)
    with suppress(FileNotFoundError):
        target.rename(discarded)
    try:
        draft.rename(target)
    except OSError as error:
        cause = "another command has just written it" if target.exists() else error.strerror
        raise InputError(f"cannot write {target}: {cause}") from error


def _check_replaceable(folder: Path) -> None:
    """Refuse a folder that is in use as the working one, or holds files that are not ours."""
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
    """Refuse a path for the GGUF file that is misnamed, is taken, or clashes with the folder."""
    if gguf.suffix.lower() != ".gguf":
        raise InputError(f"--gguf takes a file whose name ends in .gguf, not {gguf}")
    refuse_to_replace(
        gguf, rb"GGUF.{,100}general\.name.{8}\0{4}innersearch", "a GGUF file of innersearch"
    )
    place = followed(gguf)
    target = followed(folder)
    holds_the_folder = target.is_relative_to(place)
    is_in_a_subfolder = place.is_relative_to(target) and place.parent != target
    if holds_the_folder or is_in_a_subfolder:
        raise InputError(f"{gguf} must lie directly in {folder}, or outside it")


def _settings(model: Compiled) -> dict[str, bytes]:
    """Return the contents of the checkpoint's configs and tokenizer, by their files' names."""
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
        CONFIG: _json(model.config),
        GENERATION: _json(generation | special_ids(model.vocabulary)),
        TOKENIZER: model.vocabulary.tokenizer().to_str(pretty=True).encode(),
        TOKENIZER_CONFIG: _json(tokenizer_config),
    }


def _json(content: dict[str, Any]) -> bytes:
    return (json.dumps(content, indent=1) + "\n").encode()
