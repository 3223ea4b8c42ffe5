"""The stock Llama that ours is compared with. Nothing in it is tied, masked or fixed."""

from typing import TYPE_CHECKING, Any

from innersearch.language.format import LEVELS
from innersearch.language.llama.runtimes import require_the_extra
from innersearch.language.words import GO, TOP, Language

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# With all the names of the largest test trees, it learns far more slowly.
TRAINING_NAMES = 32
SHAPE: dict[str, Any] = {
    "hidden_size": 64,
    "intermediate_size": 192,
    "num_hidden_layers": 5,
    "num_attention_heads": 4,
    "tie_word_embeddings": True,
}


def tokenizer_for(names: int) -> "Tokenizer":
    """Return a tokenizer in which each word is one token, as in our own Llamas."""
    require_the_extra("the generalisation stage")
    from innersearch.language.llama.vocabulary import Vocabulary

    language = Language(names, LEVELS)
    return Vocabulary([TOP, GO, *language.names, *language.rewards]).tokenizer()


def new_llama(names: int) -> Any:
    """Return a stock Llama with random weights, for prompts with that many node names."""
    words = tokenizer_for(names).get_vocab_size()
    from transformers import LlamaConfig, LlamaForCausalLM

    config: Any = {"vocab_size": words, "max_position_embeddings": Language(names, LEVELS).context}
    return LlamaForCausalLM(LlamaConfig(**SHAPE, **config))
