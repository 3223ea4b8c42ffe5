"""Safetensors files with a format version, written whole and with the same bytes every time."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from innersearch.errors import InputError
from innersearch.plumbing.files import holds_anything, write_whole

FORMAT_VERSION = 1
HEADER_START = 8  # the bytes before it hold the length of the JSON header
UNREADABLE_TYPES = ("BF16", "F8", "F6_", "F4", "C")  # bfloat16, small floats and complex numbers


class TensorFile(NamedTuple):
    """What a file holds, with its path for messages."""

    path: Path
    tensors: dict[str, np.ndarray]
    metadata: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(path, *read_tensors(path))


def write_tensors(path: Path, tensors: Mapping[str, np.ndarray], metadata: dict[str, str]) -> None:
    """Write arrays and metadata as a safetensors file, with the format version added."""
    contiguous = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    data = save(contiguous, {"format_version": str(FORMAT_VERSION), **metadata})
    # The library writes its metadata in a random order.
    header_size = int.from_bytes(data[:HEADER_START], "little")
    header_end = HEADER_START + header_size
    header = json.loads(data[HEADER_START:header_end])
    header["__metadata__"] = dict(sorted(header["__metadata__"].items()))
    ordered = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
    write_whole(path, data[:HEADER_START] + ordered.ljust(header_size) + data[header_end:])


def read_tensors(path: Path) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return a file's arrays and metadata. Refuse one that is damaged, too new or not ours."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file of weights")
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with safe_open(path, "numpy") as file:
            names = file.keys()
            metadata = file.metadata() or {}
            _check_version(path, metadata.get("format_version", ""))
            for name in names:
                if (kind := file.get_slice(name).get_dtype()).startswith(UNREADABLE_TYPES):
                    raise InputError(f"{path}: {name} has the type {kind}; save it as float32")
            tensors = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError(
            f"{path}: not a whole safetensors file; it may be cut short ({error})"
        ) from error
    if damaged := [name for name, tensor in tensors.items() if not np.isfinite(tensor).all()]:
        raise InputError(f"{path}: {damaged[0]} holds numbers that are not finite")
    return tensors, metadata


def refuse_to_replace_weights(path: Path, key: str, changes: str) -> None:
    """Refuse to overwrite a file unless it holds weights of the same kind, with the same changes.

    `key` is the entry of the metadata that marks the kind. `changes` says what was done to the new
    weights, such as added noise.
    """
    if not holds_anything(path):
        return
    metadata: dict[str, str] = {}
    with suppress(SafetensorError), safe_open(path, "numpy") as file:
        metadata = file.metadata() or {}
    if not metadata.keys() >= {key, "format_version"}:
        kind = "exported" if key == "bounds" else "trained"
        raise InputError(f"this would overwrite {path}, which is not a file of {kind} weights")
    if (stored := metadata.get("changes", "")) != changes:
        raise InputError(
            f"this would overwrite {path}, whose weights are {stored or 'unchanged'}, with ones "
            f"that are {changes or 'unchanged'}; name another file"
        )


def _check_version(path: Path, version: str) -> None:
    if not version.isdecimal() or len(version) > 9:
        raise InputError(f"{path}: no format_version, so innersearch did not write it")
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"{path}: format version {version} is later than {FORMAT_VERSION}, "
            "the latest that this release reads; upgrade innersearch"
        )
