"""A checkpoint's folder: write it whole or not at all, and prove it from its own files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from innersearch.errors import InputError, shown
from innersearch.language.format import LEVELS
from innersearch.language.llama import manifest
from innersearch.language.llama.card import model_card
from innersearch.language.llama.compiler import (
    SEARCH,
    TRAINED_SIZES,
    AnyProgram,
    Compiled,
    compile_program,
    special_ids,
)
from innersearch.language.llama.gguf_file import write_gguf
from innersearch.language.llama.trained import TrainedProgram, weights_in
from innersearch.language.llama.vocabulary import CHAT_TEMPLATE
from innersearch.language.proving.proof import prove_language
from innersearch.language.words import END, START, UNKNOWN, Language
from innersearch.plumbing.files import followed, keep_permissions, refuse_to_replace, write_whole
from innersearch.plumbing.scratch import scratch_beside
from innersearch.proving.intervals import OutOfReachError
from innersearch.proving.proof import Proof, uncovered
from innersearch.trees.specs import DFS, SearchSpec, stored_search

TENSORS = "model.safetensors"
CONFIG = "config.json"
# Loading the folder reads none of these. Any other file might change the model.
IDLE_FILES = [
    "README.md",
    "LICENSE",
    manifest.NAME,
    "*.gguf",
    ".git",
    ".gitattributes",
    ".cache",
    ".DS_Store",
]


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
        tensors = safetensors.numpy.save(model.tensors, {"format": "pt"})
        files = {"README.md": model_card(model).encode(), TENSORS: tensors, **_settings(model)}
        for name, content in files.items():
            (draft / name).write_bytes(content)
        if gguf and followed(gguf).parent == target:
            write_gguf(draft / followed(gguf).name, model)
        elif gguf:
            write_gguf(scratch / "gguf", model)
            write_whole(gguf, (scratch / "gguf").read_bytes())
        search = program.search.name if isinstance(program, TrainedProgram) else None
        manifest.write(draft, program.language, search)
        _replace_folder(target, draft, scratch / "old")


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


def prove_folder(folder: Path, nodes: int | None = None) -> Proof:
    """Try to prove that the trained Llama in a folder is right on trees of up to `nodes` nodes.

    By default that is as many as it has names. The manifest is not trusted: every file that a
    runtime reads must be what the folder's trained matrices compile to.
    """
    try:
        program = _program_in(folder)
    except OutOfReachError as error:
        return uncovered(str(error))
    names = program.language.nodes
    if nodes is not None and nodes > names:
        raise InputError(f"{folder} has names for {names:,} nodes, and not for {nodes:,}")
    subject = f"the Llama in {folder}"
    nodes = names if nodes is None else nodes
    return prove_language(dict(program.weights), program.search.rule, nodes, subject)


def _program_in(folder: Path) -> TrainedProgram:
    """Return the program in a folder's tensors, after checking that it compiles to that folder.

    Raise `OutOfReachError` if it does not.
    """
    config = _read_json(folder / CONFIG)
    if not isinstance(config, dict) or TRAINED_SIZES not in config:
        raise OutOfReachError("`innersearch compile --weights` did not write it")
    try:
        tensors = safetensors.numpy.load_file(folder / TENSORS)
    except (OSError, SafetensorError, TypeError) as error:
        raise InputError(f"{folder / TENSORS} cannot be read in float32: {error}") from None
    search = _claimed_search(config)
    try:
        language = Language.with_context(config["max_position_embeddings"], LEVELS)
        weights = weights_in(tensors, language, **config[TRAINED_SIZES])
        program = TrainedProgram(language, weights, search)
        model = compile_program(program)
    except (LookupError, ValueError, TypeError):
        raise OutOfReachError(f"its tensors do not have the shapes that {CONFIG} gives") from None

    for name in sorted(tensors.keys() | model.tensors.keys()):
        stored = tensors.get(name)
        ours = model.tensors.get(name)
        if stored is None or ours is None or not _same_numbers(stored, ours):
            raise OutOfReachError(f"its tensor {name} is not what its trained matrices compile to")
    settings = _settings(model)
    for name, content in settings.items():
        # Runtimes differ in how they parse a file, so only the same bytes will do.
        if not (folder / name).is_file() or (folder / name).read_bytes() != content:
            raise OutOfReachError(f"its {name} is not what `compile` writes")
    for path in sorted(folder.iterdir()):
        if path.name not in {TENSORS, *settings} and not any(map(path.match, IDLE_FILES)):
            raise OutOfReachError(f"it also holds {path.name}, which a runtime may read")
    return program


def _claimed_search(config: dict[str, Any]) -> SearchSpec:
    """Return the search that a config names. That is only a claim, which the proof then tests."""
    name = config.get(SEARCH, DFS.name)
    try:
        return stored_search(str(name), function=None, examples="")
    except InputError:
        raise OutOfReachError(f"its {CONFIG} names {shown(name)}, which is no search") from None


def _same_numbers(stored: np.ndarray, ours: np.ndarray) -> bool:
    return stored.dtype == ours.dtype and np.array_equal(stored, ours)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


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
        "generation_config.json": _json(generation | special_ids(model.vocabulary)),
        "tokenizer.json": model.vocabulary.tokenizer().to_str(pretty=True).encode(),
        "tokenizer_config.json": _json(tokenizer_config),
    }


def _json(content: dict[str, Any]) -> bytes:
    return (json.dumps(content, indent=1) + "\n").encode()
