"""Tokens that split a text in the same way in transformers and in llama.cpp.

Every piece starts at a word's start and comes with all its prefixes. So each word has only one
order of merges, and it does not matter how a runtime ranks them.
"""

from collections.abc import Iterable

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from innersearch.language.words import CHAT_TOKENS, SPECIAL, START, UNKNOWN

WORD_START = "▁"
CHAT_TEMPLATE = "{{ messages[-1]['content'] | trim }}"  # each message is a prompt of its own
WHOLE = [*SPECIAL, *CHAT_TOKENS]  # these are not made of pieces
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]


class Vocabulary:
    """The tokens and their ids, among which each of the given words is one token."""

    def __init__(self, words: Iterable[str]):
        marked = [WORD_START + word for word in words if word not in WHOLE]
        letters = sorted({letter for word in marked for letter in word})
        prefixes = (word[:end] for word in marked for end in range(2, len(word) + 1))
        self._pieces = list(dict.fromkeys(prefixes))
        self.tokens = [*WHOLE, *BYTES, *letters, *self._pieces]
        self.ids = {token: index for index, token in enumerate(self.tokens)}

    def id_of_word(self, word: str) -> int:
        """Return the id of the token that is this whole word."""
        return self.ids[word if word in WHOLE else WORD_START + word]

    def tokenizer(self) -> Tokenizer:
        """Return the BPE tokenizer, which builds each word from its start, letter by letter."""
        merges = [(piece[:-1], piece[-1]) for piece in self._pieces]
        tokenizer = Tokenizer(models.BPE(self.ids, merges, unk_token=UNKNOWN, byte_fallback=True))
        tokenizer.add_special_tokens(list(SPECIAL))
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Strip(), normalizers.Replace(Regex(r"\s+"), " ")]
        )
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(WORD_START)
        tokenizer.post_processor = processors.TemplateProcessing(
            single=f"{START} $A", special_tokens=[(START, self.ids[START])]
        )
        tokenizer.decoder = decoders.Sequence(
            [
                decoders.Replace(WORD_START, " "),
                decoders.ByteFallback(),
                decoders.Fuse(),
                decoders.Strip(" ", left=1),
            ]
        )
        return tokenizer
