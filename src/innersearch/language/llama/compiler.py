"""Compile a program into the config and the tensors of a `LlamaForCausalLM`."""

import math
from typing import Any, NamedTuple

import numpy as np

from innersearch.language.llama import blocks
from innersearch.language.llama.front import ROW_MULTIPLE
from innersearch.language.llama.program import Program
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.llama.vocabulary import Vocabulary
from innersearch.language.words import END, ERROR, START, UNKNOWN
from innersearch.trees.tree import DUMMY

AnyProgram = Program | TrainedProgram


class Compiled(NamedTuple):
    """A program, with the vocabulary, config and tensors of the Llama that runs it."""

    program: AnyProgram
    vocabulary: Vocabulary
    config: dict[str, Any]
    tensors: dict[str, np.ndarray]  # float32, under the names of transformers


def compile_program(program: AnyProgram) -> Compiled:
    """Return the stock Llama that computes a program."""
    x = program.layout
    context = program.language.context
    layers = program.layers()
    vocabulary = Vocabulary(program.embeddings())
    heads = _head_count(max(len(layer.heads) for layer in layers), x.width)
    size = program.head_size
    most_units = max(len(layer.mlp.gate) for layer in layers)
    units = ROW_MULTIPLE * math.ceil(most_units / ROW_MULTIPLE)

    # With this gain, and its square as ε, an RMSNorm is the identity within (rms / gain)² / 2.
    gains = np.full(x.width, program.norm_gain)
    weights = {
        "model.embed_tokens": _embedding(program, vocabulary),
        "model.norm": gains,
        "lm_head": _unembedding(program, vocabulary),
    }
    for index, layer in enumerate(layers):
        gate, up, down = (np.pad(rows, ((0, units - len(rows)), (0, 0))) for rows in layer.mlp)
        projections = blocks.projections(layer, heads, size, x, context)
        parts = {
            "input_layernorm": gains,
            **{f"self_attn.{name}": matrix for name, matrix in projections.items()},
            "post_attention_layernorm": gains,
            "mlp.gate_proj": gate,
            "mlp.up_proj": up,
            "mlp.down_proj": down.T,
        }
        weights |= {f"model.layers.{index}.{name}": part for name, part in parts.items()}

    config = {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "torch_dtype": "float32",
        "vocab_size": len(vocabulary.tokens),
        "hidden_size": x.width,
        "intermediate_size": units,
        "num_hidden_layers": len(layers),
        "num_attention_heads": heads,
        "num_key_value_heads": 1,
        "head_dim": size,
        "hidden_act": "silu",
        "rms_norm_eps": program.norm_gain**2,
        "rope_theta": blocks.ROPE_THETA,
        "max_position_embeddings": context,
        "tie_word_embeddings": False,
        **special_ids(vocabulary),
    }
    if isinstance(program, TrainedProgram):
        config["innersearch_search"] = program.search.name  # for the proof; no runtime reads it
    tensors = {f"{name}.weight": w.astype(np.float32, order="C") for name, w in weights.items()}
    return Compiled(program, vocabulary, config, tensors)


def special_ids(vocabulary: Vocabulary) -> dict[str, int]:
    """Return the ids of the start, the end and the padding, by their keys in a config."""
    ids = vocabulary.ids
    return {"bos_token_id": ids[START], "eos_token_id": ids[END], "pad_token_id": ids[UNKNOWN]}


def _head_count(needed: int, width: int) -> int:
    """Return the fewest heads that are enough and divide the width, as transformers 5 demands.

    A layer's spare heads are all zeros.
    """
    return next(heads for heads in range(needed, width + 1) if width % heads == 0)


def _embedding(program: AnyProgram, vocabulary: Vocabulary) -> np.ndarray:
    """Return the embeddings, [token, coordinate]. A token that is no word holds only `one`."""
    matrix = program.layout.tokens(len(vocabulary.tokens), one=1)
    for word, vector in program.embeddings().items():
        matrix[vocabulary.id_of_word(word)] += vector
    return matrix


def _unembedding(program: AnyProgram, vocabulary: Vocabulary) -> np.ndarray:
    """Return the matrix, [token, coordinate], that gives each token's logit.

    The walk ends where the search moves to the root's parent, or after `<error>`. The program's
    `refusal` outweighs every name, and its `ending` outweighs the refusal.
    """
    symbols = program.dictionary.vectors @ program.next_node.matrix  # [node, coordinate]
    matrix = program.layout.tokens(len(vocabulary.tokens))
    for node, name in enumerate(program.language.names, 1):
        matrix[vocabulary.id_of_word(name)] = symbols[node]
    matrix[vocabulary.ids[END]] = symbols[DUMMY] + program.ending.matrix.toarray()
    matrix[vocabulary.id_of_word(ERROR)] = program.refusal.matrix.toarray()
    return program.logit_scale * matrix
