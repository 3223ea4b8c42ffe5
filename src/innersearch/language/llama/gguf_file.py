"""The compiled model as one file for llama.cpp."""

from pathlib import Path

import gguf
import numpy as np

from innersearch.language.llama.compiler import Compiled
from innersearch.language.llama.vocabulary import BYTES
from innersearch.language.words import CHAT_TOKENS, END, START, UNKNOWN

TOKEN_TYPES = {
    UNKNOWN: gguf.TokenType.UNKNOWN,
    START: gguf.TokenType.CONTROL,
    END: gguf.TokenType.CONTROL,
    **dict.fromkeys(CHAT_TOKENS, gguf.TokenType.USER_DEFINED),
    **dict.fromkeys(BYTES, gguf.TokenType.BYTE),
}


def write_gguf(path: Path, model: Compiled) -> None:
    """Write a model as a GGUF file. Its matrices are in float16 if it is exact in that."""
    is_half = "float16" in model.program.precisions
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("innersearch")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16 if is_half else gguf.LlamaFileType.ALL_F32)
    _add_architecture(writer, model)
    _add_vocabulary(writer, model)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, model.config["num_hidden_layers"])
    for name, tensor in model.tensors.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = _with_adjacent_pairs(tensor, len(tensor) // model.config["head_dim"])
        if is_half and tensor.ndim == 2:
            tensor = tensor.astype(np.float16)
        writer.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_architecture(writer: gguf.GGUFWriter, model: Compiled) -> None:
    config = model.config
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    # llama.cpp would otherwise take each of these for the width divided by the heads.
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_dimension_count(config["head_dim"])


def _add_vocabulary(writer: gguf.GGUFWriter, model: Compiled) -> None:
    tokens = model.vocabulary.tokens
    ids = model.vocabulary.ids
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types([TOKEN_TYPES.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_unk_token_id(ids[UNKNOWN])
    writer.add_bos_token_id(ids[START])
    writer.add_eos_token_id(ids[END])
    writer.add_add_bos_token(True)


def _with_adjacent_pairs(projection: np.ndarray, heads: int) -> np.ndarray:
    """Return a query's or key's projection, with its rows in the order of llama.cpp.

    llama.cpp turns rows 2i and 2i + 1 of a head together, and transformers rows i and i + size / 2.
    """
    halves = projection.reshape(heads, 2, -1, projection.shape[1])  # [head, half, pair, coordinate]
    return halves.swapaxes(1, 2).reshape(projection.shape)
