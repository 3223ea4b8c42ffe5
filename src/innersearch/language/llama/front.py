"""The layers in front of a search: they turn words into edges and steps, and find bad prompts.

Layer 0 makes a reward the edge of its triple, and `<go>` and each later name a step. It marks a
word that breaks the grammar as faulty. In layer 1 an edge does so if it clashes with an earlier
one. One head of any later layer gathers those marks, and the model then writes `<error>`.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from innersearch.language.words import CHAT_TOKENS, ERROR, GO, START, TOP, Language
from innersearch.transformer import gates
from innersearch.transformer.gates import Hidden
from innersearch.transformer.heads import Head, match
from innersearch.transformer.registers import Layout, Linear, Register
from innersearch.transformer.weights import HeadWeights
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.tree import DUMMY

DIMENSION = 64
ROW_MULTIPLE = 32  # llama.cpp's kernels work on rows of such lengths
LEAD = 48  # by which a head's wanted sources outscore the others
VETO = 16  # no value that a condition guards is larger


class Kind(NamedTuple):
    """Of a word. All are 0 for one that the model does not know."""

    name: Linear
    top: Linear
    reward: Linear
    go: Linear
    start: Linear

    @property
    def end(self) -> Linear:
        """Of an edge."""
        return self.name + self.top


class LookBack(NamedTuple):
    """A head that reads the token so many places earlier, or else the first one."""

    places: int
    value: sparse.csr_array


class RotationCheck(NamedTuple):
    """A head that misses its source if a runtime ignores the rotary base."""

    score: sparse.csr_array
    value: sparse.csr_array


class Factors(NamedTuple):
    """A head as Llama holds it, with no product left to round. Each is [row, coordinate]."""

    query: np.ndarray
    key: np.ndarray
    value: np.ndarray
    output: np.ndarray


AnyHead = HeadWeights | LookBack | RotationCheck | Factors


class Front:
    def __init__(self, language: Language, search: dict[str, int], probe_bits: int):
        """`search` has the search's registers, among them `parent`, `child` and `current`.

        The model refuses to work in a precision that cannot hold 1 + 2^-`probe_bits`.
        """
        self.language, self._probe_bits = language, probe_bits
        self.dictionary = CodeDictionary(language.nodes, DIMENSION)
        kinds = ["kind", "kind_one_back", "kind_two_back", "kind_so_far"]
        scalars = ["one", "balance", "probe", "is_root_edge", "is_faulty", "error", "is_error"]
        widths = search | {"symbol": DIMENSION, "level": language.levels}
        widths |= dict.fromkeys(kinds, len(Kind._fields)) | dict.fromkeys(scalars, 1)
        self.layout = Layout(**widths, unused=ROW_MULTIPLE - sum(widths.values()) % ROW_MULTIPLE)
        self.word, self._one_back, self._two_back, self._so_far = (
            Kind(*(self.layout[name][place] for place in range(len(Kind._fields))))
            for name in kinds
        )

    @property
    def is_step(self) -> Linear:
        return self._so_far.go

    def embeddings(self) -> dict[str, np.ndarray]:
        """Of each word. The register `one` is added for every token of the vocabulary."""
        symbols = self.dictionary.vectors

        def token(kind: str, **values: np.ndarray | float) -> np.ndarray:
            return self.layout.tokens(kind=np.array(Kind._fields) == kind, **values)

        probe = 1 + 2.0**-self._probe_bits
        words = {
            START: token("start"),
            TOP: token("top", symbol=symbols[DUMMY]),
            GO: token("go", symbol=symbols[DUMMY], probe=probe, is_faulty=1),  # until checked
            ERROR: self.layout.tokens(is_error=1),
        }
        words |= {token: words[meaning] for token, meaning in CHAT_TOKENS.items()}
        for node, name in enumerate(self.language.names, 1):
            words[name] = token("name", symbol=symbols[node])
        for word, level in self.language.rewards.items():
            words[word] = token("reward", level=np.arange(self.language.levels) == level)
        return words

    def word_heads(self) -> dict[str, AnyHead]:
        """Layer 0."""
        x, word = self.layout, self.word
        # All read <go> if they can. Before it, an end reads the rewards and the start, and a
        # reward reads all words alike. Whole triples then balance.
        context = Head(
            score=match(2 * word.go, x.one) + match(word.reward + word.start, word.end),
            writes={x.kind_so_far: x.kind, x.balance: 2 * word.reward - word.end},
            margin=1,
        )
        # <go> clears its own mark, if the runtime keeps the probe's last bit. No other reads it.
        runtime = Head(
            score=match(word.go, 2 * word.go - x.one),
            writes={x.is_faulty: 2**self._probe_bits * (word.go - x.probe)},
            margin=1,
        )
        return {
            "one_back": LookBack(1, match(x.child, x.symbol) + match(x.kind_one_back, x.kind)),
            "two_back": LookBack(2, match(x.parent, x.symbol) + match(x.kind_two_back, x.kind)),
            "context": _sharp(context),
            "runtime": RotationCheck(*_sharp(runtime)),
        }

    def word_writes(self) -> dict[Register, Hidden]:
        """Layer 0's FFN. It replaces the search's registers, and adds to the others."""
        x, word, below_top = self.layout, self.word, self._two_back.top
        on_edges = gates.switch_on(word.reward, x.one)
        first_level = word.reward.mapped(np.eye(self.language.levels, 1))
        return {
            x.parent: gates.gate_symbol(x.parent, on_edges),
            x.child: gates.gate_symbol(x.child, on_edges),
            x.current: self.on_steps(x.symbol),
            x.is_root_edge: self.when(x.one, word.reward, below_top),
            # Every root gets the first level, so that two of them tie.
            x.level: self.when(first_level, below_top) - self.when(x.level, below_top),
            x.is_faulty: self._faults(),
        }

    def on_steps(self, symbol: Linear) -> Hidden:
        """For layer 0's FFN."""
        return gates.gate_symbol(symbol, gates.switch_on(self._so_far.go, self.layout.one))

    def _faults(self) -> Hidden:
        x, word, when = self.layout, self.word, self.when
        one, one_back, two_back, so_far = x.one, self._one_back, self._two_back, self._so_far
        in_prompt = one - so_far.go
        faults = {
            "unknown": when(one, one - word.end - word.reward - word.go - word.start),
            "late start": when(one, word.start, one - one_back.start),
            "no child": when(one, word.reward, one - one_back.name),
            "no parent": when(one, word.reward, one - two_back.end),
            "no reward before <go>": when(one, word.go, one - one_back.reward),
            "no name in the walk": when(one, word.top + word.reward, so_far.go),
            "three ends in a row": when(
                8 * (so_far.reward + so_far.start), word.end, one_back.end, two_back.end
            ),
            # Without a start, the first word cannot tell that none precedes it.
            "long first triple": when(-8 * x.balance - one, word.reward, in_prompt),
            "short first triple": when(8 * x.balance - one, word.reward, in_prompt),
            "first step, until checked": when(one, word.name, one_back.go),
        }
        return Hidden(tuple(term for fault in faults.values() for term in fault.terms))

    def when(self, value: Linear, *bits: Linear) -> Hidden:
        """The value, clipped to [0, 1], where all the bits are 1. Elsewhere it is 0."""
        for bit in bits:
            value = value - VETO * (self.layout.one - bit)
        return gates.clip(value, self.layout.one)

    def edge_heads(self) -> dict[str, AnyHead]:
        """Layer 1. Each reads the words that are no edge, unless it finds the edge that it seeks.

        The figures allow for symbols that overlap by up to 1/4.
        """
        x, is_edge = self.layout, self.word.reward
        parents, children, levels = (match(each, each) for each in (x.parent, x.child, x.level))

        def seeking(score: sparse.csr_array, least: float, most: float, mark: int) -> HeadWeights:
            """A sought edge scores at least `least`, and any other at most `most`."""
            halfway = match((least + most) / 2 * (x.one - is_edge), x.one)
            return _sharp(Head(score + halfway, {x.is_faulty: mark * is_edge}, (least - most) / 2))

        is_root = match(x.is_root_edge, self._one_back.go) + match(x.child, x.current)
        return {
            "tie": seeking(2 * parents + 2 * levels - children, least=3.75, most=3, mark=1),
            "second_parent": seeking(4 * children - parents - levels, least=2.75, most=2, mark=1),
            "first_step": seeking(is_root, least=2, most=1.25, mark=-1),
        }

    def gathering_head(self) -> HeadWeights:
        """It reads a faulty word if there is one, and else `<top>`. Only the last gives 0."""
        x, top = self.layout, self.word.top
        score = match(2 * x.is_faulty + top, x.one)
        return _sharp(Head(score, {x.error: x.is_faulty + x.one - top}, margin=1))

    @property
    def alarm(self) -> Linear:
        """At least 1 where the next word is `<error>`, and else 0. A prompt may lack its `<go>`."""
        x = self.layout
        return 2 * x.error + x.is_faulty + x.one - self._so_far.go


def _sharp(head: Head) -> HeadWeights:
    return head.weights(LEAD / head.margin)
