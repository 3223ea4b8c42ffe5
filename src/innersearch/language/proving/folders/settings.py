"""A folder's config and tokenizer. Runtimes differ on the rest, so only known settings pass."""

import json
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from tokenizers import Tokenizer

from innersearch.errors import shown
from innersearch.language.format import LEVELS, MOST_NODES
from innersearch.language.words import END, GO, START, TOP, UNKNOWN, Language
from innersearch.proving.intervals import OutOfReachError

CONFIG = "config.json"
GENERATION = "generation_config.json"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
MOST_WIDTH = 2048  # of the residual stream, and of a head
MOST_JSON_BYTES = 10**7

_START = {"SpecialToken": {"id": START, "type_id": 0}}
_TEXT = {"Sequence": {"id": "A", "type_id": 0}}
_SPECIAL = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
# This tokenizer splits a text at its spaces, encodes each word alone, and puts the start first.
KNOWN_TOKENIZER = {
    "version": "1.0",
    "truncation": None,
    "padding": None,
    "added_tokens": [
        {"id": index, "content": token, "special": True, **_SPECIAL}
        for index, token in enumerate([UNKNOWN, START, END])
    ],
    "normalizer": {
        "type": "Sequence",
        "normalizers": [
            {"type": "Strip", "strip_left": True, "strip_right": True},
            {"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": " "},
        ],
    },
    "pre_tokenizer": {
        "type": "Metaspace",
        "replacement": "▁",
        "prepend_scheme": "always",
        "split": True,
    },
    "post_processor": {
        "type": "TemplateProcessing",
        "single": [_START, _TEXT],
        "pair": [_TEXT, {"Sequence": {"id": "B", "type_id": 1}}],
        "special_tokens": {START: {"id": START, "ids": [1], "tokens": [START]}},
    },
    "decoder": {
        "type": "Sequence",
        "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Strip", "content": " ", "start": 1, "stop": 0},
        ],
    },
}
KNOWN_BPE = {
    "type": "BPE",
    "dropout": None,
    "unk_token": UNKNOWN,
    "continuing_subword_prefix": None,
    "end_of_word_suffix": None,
    "fuse_unk": False,
    "byte_fallback": True,
    "ignore_merges": False,
}
KNOWN_TOKENIZER_CONFIG = {
    "tokenizer_class": "PreTrainedTokenizerFast",
    "bos_token": START,
    "eos_token": END,
    "unk_token": UNKNOWN,
    "pad_token": UNKNOWN,
    "chat_template": "{{ messages[-1]['content'] | trim }}",
    "padding_side": "left",
    "model_input_names": ["input_ids", "attention_mask"],
    "clean_up_tokenization_spaces": False,
}
SPECIAL_IDS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
EXACT_TYPES: dict[str, type] = {
    **dict.fromkeys([*SPECIAL_IDS, "num_hidden_layers"], int),
    **dict.fromkeys(["rms_norm_eps", "rope_theta"], float),
    "tie_word_embeddings": bool,
}


class Config(BaseModel):
    """The keys of config.json that the proof knows, and the values that it covers."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    architectures: list[Literal["LlamaForCausalLM"]] = Field(min_length=1, max_length=1)
    model_type: Literal["llama"]
    torch_dtype: Literal["float32"]
    hidden_act: Literal["silu"]
    tie_word_embeddings: Literal[False]
    num_hidden_layers: Literal[4]
    pad_token_id: Literal[0]
    bos_token_id: Literal[1]
    eos_token_id: Literal[2]
    vocab_size: int = Field(ge=3)
    hidden_size: int = Field(ge=1, le=MOST_WIDTH)
    intermediate_size: int = Field(ge=1, le=4 * MOST_WIDTH)
    num_attention_heads: int = Field(ge=1, le=26)  # a head is named by a letter
    num_key_value_heads: int = Field(ge=1)
    head_dim: int = Field(ge=2, le=MOST_WIDTH, multiple_of=2)
    rms_norm_eps: float = Field(ge=1, le=2.0**40)
    rope_theta: float = Field(ge=1, le=2.0**127)
    max_position_embeddings: int = Field(ge=7, le=Language(MOST_NODES, LEVELS).context)
    # No runtime reads these two.
    innersearch_search: str = "dfs"
    innersearch_trained_sizes: dict[str, int] | None = None

    @model_validator(mode="after")
    def _heads_divide_evenly(self) -> Self:
        heads = self.num_attention_heads
        if self.hidden_size % heads or heads % self.num_key_value_heads:
            raise ValueError("its numbers of heads do not divide evenly")
        return self

    @property
    def language(self) -> Language:
        """The words of the longest texts that fit."""
        return Language.with_context(self.max_position_embeddings, LEVELS)


class Words(NamedTuple):
    """The tokens of the words that a good text holds."""

    start: int
    end: int
    top: int
    go: int
    names: list[int]
    rewards: list[list[int]]  # for each level, without and with a comma


def read_config(folder: Path) -> Config:
    """Return a folder's config, after checking it and the settings for generation."""
    content = read_json(folder / CONFIG)
    try:
        config = Config.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        key = shown(first["loc"][0]) if first["loc"] else "the heads"
        raise OutOfReachError(f"it does not know what its {CONFIG} says of {key}") from None
    # pydantic takes 0 for false and 1 for 1.0, where transformers refuses the config.
    for key, kind in EXACT_TYPES.items():
        if type(content[key]) is not kind:
            raise OutOfReachError(f"its {CONFIG} does not give {key!r} as a {kind.__name__}")
    length = config.max_position_embeddings
    generation = {"do_sample": False, "max_length": length, **SPECIAL_IDS}
    _require_known(GENERATION, read_json(folder / GENERATION), generation)
    return config


def read_words(folder: Path, config: Config) -> Words:
    """Return each word's token, after checking that the tokenizer writes and reads it as one."""
    wrapper = KNOWN_TOKENIZER_CONFIG | {"model_max_length": config.max_position_embeddings}
    _require_known(TOKENIZER_CONFIG, read_json(folder / TOKENIZER_CONFIG), wrapper)
    content = read_json(folder / TOKENIZER)
    model = content.get("model")
    pieces = {key: model.get(key) for key in ("vocab", "merges")} if isinstance(model, dict) else {}
    _require_known(TOKENIZER, content, KNOWN_TOKENIZER | {"model": KNOWN_BPE | pieces})
    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception as error:  # the library raises no narrower kind
        raise OutOfReachError(f"its {TOKENIZER} does not load: {shown(str(error))}") from None

    has_special_ids = [tokenizer.model.token_to_id(t) for t in (UNKNOWN, START, END)] == [0, 1, 2]
    # Two tokens with one id would leave it to chance which of them is decoded.
    vocabulary = tokenizer.get_vocab()
    if not has_special_ids or len(set(vocabulary.values())) < len(vocabulary):
        raise OutOfReachError(f"its {TOKENIZER} does not give each token its own, usual id")

    language = config.language
    words = [TOP, GO, *language.names, *language.rewards]
    id_of = {word: _token_of(word, tokenizer, config) for word in words}
    start, end = SPECIAL_IDS["bos_token_id"], SPECIAL_IDS["eos_token_id"]
    names = [id_of[name] for name in language.names]
    rewards = [[id_of[f"{level}"], id_of[f"{level},"]] for level in range(LEVELS)]
    return Words(start, end, id_of[TOP], id_of[GO], names, rewards)


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a file. Refuse what parsers differ on: a BOM, or a repeated key."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("it repeats a key")
        return dict(pairs)

    if not path.is_file() or path.stat().st_size > MOST_JSON_BYTES:
        raise OutOfReachError(f"its {path.name} is missing, or far too large")
    try:
        content = json.loads(path.read_text("utf-8"), object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise OutOfReachError(f"its {path.name} is no plain JSON: {error}") from None
    if not isinstance(content, dict):
        raise OutOfReachError(f"its {path.name} holds no object")
    return content


def _token_of(word: str, tokenizer: Tokenizer, config: Config) -> int:
    """Return the one token that the word becomes, and that is decoded as a space and the word."""
    ids = tokenizer.encode(word, add_special_tokens=False).ids
    is_one_token = len(ids) == 1 and ids[0] < config.vocab_size
    if not is_one_token or tokenizer.id_to_token(ids[0]) != f"▁{word}":
        raise OutOfReachError(f"its {TOKENIZER} does not make one token of the word {word!r}")
    return ids[0]


def _require_known(name: str, found: dict[str, Any], known: dict[str, Any]) -> None:
    """Refuse a file unless it has just the known keys and values. As JSON, true is not 1."""
    for key in sorted(found.keys() | known.keys()):
        ours, theirs = (json.dumps(each.get(key), sort_keys=True) for each in (known, found))
        if (key in found) != (key in known) or ours != theirs:
            raise OutOfReachError(f"it does not know what its {name} says of {shown(key)}")
