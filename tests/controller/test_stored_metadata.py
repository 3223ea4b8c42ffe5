"""Weights files whose metadata is odd, or absurd."""

import json

import numpy as np
import pytest
import safetensors.torch
import torch
from safetensors.numpy import save_file
from support import GENERAL_MODEL, discovered, export

from innersearch import Controller, InputError, Tree
from innersearch.plumbing.tensor_files import read_tensors

TREE = Tree([0, 1, 1, 2], [0, 1, 3, 2])


@pytest.fixture
def path(tmp_path):
    export(tmp_path / "w")
    return tmp_path / "w"


def registers_of(controller):
    trace = controller.inspect(TREE, 2)
    return {name: trace.register(name, "ffn1").tolist() for name in controller.policy.layout.widths}


def test_registers_that_are_listed_in_another_order_keep_their_places(path):
    (tensors, metadata), before = read_tensors(path), registers_of(Controller.load(path))
    listed = json.dumps(json.loads(metadata["registers"]), sort_keys=True)
    save_file(tensors, path, metadata | {"registers": listed})
    assert registers_of(Controller.load(path)) == before


def test_registers_that_lie_in_other_places_are_read_there(path):
    (tensors, metadata), before = read_tensors(path), registers_of(Controller.load(path))
    places = json.loads(metadata["registers"])
    places["parent"], places["current"] = places["current"], places["parent"]
    swap = np.r_[32:48, 16:32, 0:16, 48:70]
    for key, tensor in tensors.items():
        if key.startswith("attention"):
            tensors[key] = tensor[:, swap][:, :, swap]
        elif key.endswith(".0.weight"):
            tensors[key] = tensor[:, swap]
        elif key.endswith((".1.weight", ".1.bias")):
            tensors[key] = tensor[swap]
    tensors = {key: np.ascontiguousarray(tensor) for key, tensor in tensors.items()}
    save_file(tensors, path, metadata | {"registers": json.dumps(places)})
    assert registers_of(Controller.load(path)) == before


@pytest.mark.parametrize(
    ("key", "change", "cause"),
    [
        ("heads", lambda _: [], "needs heads"),
        ("heads", lambda _: [[], []], "needs heads"),
        ("heads", lambda old: old[:1], "fewer layers"),
        ("heads", lambda _: [["a"], ["a", "b", "c"]], "name of its own"),
        ("bounds", lambda old: old | {"dimension": 10**9}, "1000000000 numbers in register"),
        ("bounds", lambda old: old | {"dimension": 1e9}, "integers"),
        ("bounds", lambda old: old | {"nodes": 10**9}, "past the dictionary"),
        ("registers", lambda old: old | {"route": [69, 10**9]}, "side by side"),
        ("registers", lambda old: old | {"route": [68, 69]}, "side by side"),
    ],
)
def test_absurd_metadata_of_an_export_is_refused(path, key, change, cause):
    tensors, metadata = read_tensors(path)
    save_file(tensors, path, metadata | {key: json.dumps(change(json.loads(metadata[key])))})
    with pytest.raises(InputError, match=cause):
        Controller.load(path)


@pytest.mark.parametrize("stored", [discovered("dfs"), GENERAL_MODEL])
@pytest.mark.parametrize(
    "change", [{"layers": 10**6}, {"heads": 0}, {"scalars": 1e9}, {"heads": "x"}]
)
def test_an_absurd_architecture_is_refused(tmp_path, stored, change):
    tensors, metadata = read_tensors(stored)
    architecture = json.dumps(json.loads(metadata["architecture"]) | change)
    save_file(tensors, tmp_path / "w", metadata | {"architecture": architecture})
    with pytest.raises(InputError, match=next(iter(change))):
        Controller.load(tmp_path / "w")


@pytest.mark.parametrize(("dtype", "name"), [(torch.bfloat16, "BF16"), (torch.float8_e4m3fn, "F8")])
def test_a_type_that_numpy_lacks_is_named(path, dtype, name):
    tensors, metadata = read_tensors(path)
    narrow = {key: torch.tensor(tensor).to(dtype) for key, tensor in tensors.items()}
    safetensors.torch.save_file(narrow, path, metadata)
    with pytest.raises(InputError, match=f"has the type {name}"):
        Controller.load(path)
