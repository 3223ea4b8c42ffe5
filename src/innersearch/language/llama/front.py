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
    """For each kind of word, a function that is 1 on such a word. All are 0 on an unknown one."""

    name: Linear
    top: Linear
    reward: Linear
    go: Linear
    start: Linear

    @property
    def end(self) -> Linear:
        """1 on a word that can be an end of an edge: a name or `<top>`."""
        return self.name + self.top


class LookBack(NamedTuple):
    """A head that reads the token so many places earlier, or else the first one."""

    places: int
    value: sparse.csr_array


class RotationCheck(NamedTuple):
    """A head that misses its source if a runtime ignores the rotary base."""

    score: sparse.csr_array
    value: sparse.csr_array


class MixingHead(NamedTuple):
    """A head whose value only selects coordinates, which its output then mixes."""

    score: sparse.csr_array
    value: np.ndarray  # [row, coordinate]
    output: np.ndarray  # [row, coordinate]


AnyHead = HeadWeights | LookBack | RotationCheck | MixingHead


class Front:
    """The registers, embeddings, heads and FFN of the layers in front of a search."""

    def __init__(self, language: Language, search: dict[str, int], probe_bits: int):
        """Lay out the search's registers, and the front's own after them.

        `search` gives the widths of the search's registers, among them `parent`, `child` and
        `current`. The model refuses to work in a precision that cannot hold 1 + 2^-`probe_bits`.
        """
        self.language = language
        self._probe_bits = probe_bits
        self.dictionary = CodeDictionary(language.nodes, DIMENSION)
        kinds = ["kind", "kind_one_back", "kind_two_back", "kind_so_far"]
        scalars = ["one", "balance", "probe", "is_root_edge", "is_faulty", "error", "is_error"]
        widths = search | {"symbol": DIMENSION, "level": language.levels}
        widths |= dict.fromkeys(kinds, len(Kind._fields)) | dict.fromkeys(scalars, 1)
        if padding := -sum(widths.values()) % ROW_MULTIPLE:
            widths["unused"] = padding
        self.layout = Layout(**widths)
        self.word = self._kind_in("kind")
        self._one_back = self._kind_in("kind_one_back")
        self._two_back = self._kind_in("kind_two_back")
        self._so_far = self._kind_in("kind_so_far")

    def _kind_in(self, register: str) -> Kind:
        """Return a register's coordinates, named by the kinds of word."""
        return Kind(*(self.layout[register][place] for place in range(len(Kind._fields))))

    @property
    def is_step(self) -> Linear:
        """1 on `<go>` and on every later word, once layer 0's heads have run."""
        return self._so_far.go

    def embeddings(self) -> dict[str, np.ndarray]:
        """Return each word's embedding, without the register `one`, which the compiler sets."""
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
        """Return layer 0's heads, which read the earlier words and check the runtime."""
        x = self.layout
        word = self.word
        # Every word from <go> on reads <go>. Before it, an end reads the rewards and the start,
        # and a reward reads all words alike. So a reward's balance is 0 after whole triples.
        context = Head(
            score=match(2 * word.go, x.one) + match(word.reward + word.start, word.end),
            writes={x.kind_so_far: x.kind, x.balance: 2 * word.reward - word.end},
            margin=1,
        )
        # <go> starts as faulty, and clears that mark if the runtime keeps the probe's last bit.
        # No other word reads <go> in this head.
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
        """Return what layer 0's FFN writes into each register.

        It replaces `parent` and `child`, which come first, and adds to the others.
        """
        x = self.layout
        word = self.word
        below_top = self._two_back.top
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
        """Return the gate of layer 0's FFN that gives `symbol` on a step, and 0 elsewhere."""
        return gates.gate_symbol(symbol, gates.switch_on(self._so_far.go, self.layout.one))

    def _faults(self) -> Hidden:
        """Return the sum of the marks for each way in which a word can break the grammar."""
        x = self.layout
        one = x.one
        when = self.when
        word = self.word
        one_back = self._one_back
        two_back = self._two_back
        so_far = self._so_far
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
        """Return the value, clipped to [0, 1], where all the bits are 1, and 0 elsewhere."""
        for bit in bits:
            value = value - VETO * (self.layout.one - bit)
        return gates.clip(value, self.layout.one)

    def edge_heads(self) -> dict[str, AnyHead]:
        """Return layer 1's heads, which look for ties, second parents and a wrong first step.

        Each reads the words that are no edge, unless it finds the edge that it seeks. The bounds on
        the scores allow for symbols that overlap by up to 1/4.
        """
        x = self.layout
        is_edge = self.word.reward
        parents = match(x.parent, x.parent)
        children = match(x.child, x.child)
        levels = match(x.level, x.level)

        def seeking(score: sparse.csr_array, least: float, most: float, mark: int) -> HeadWeights:
            """Return a head that adds `mark` to `is_faulty` if it finds the edge that it seeks.

            Such an edge scores at least `least`, and any other edge at most `most`.
            """
            halfway = match((least + most) / 2 * (x.one - is_edge), x.one)
            return _sharp(Head(score + halfway, {x.is_faulty: mark * is_edge}, (least - most) / 2))

        is_root = match(x.is_root_edge, self._one_back.go) + match(x.child, x.current)
        return {
            "tie": seeking(2 * parents + 2 * levels - children, least=3.75, most=3, mark=1),
            "second_parent": seeking(4 * children - parents - levels, least=2.75, most=2, mark=1),
            "first_step": seeking(is_root, least=2, most=1.25, mark=-1),
        }

    def gathering_head(self) -> HeadWeights:
        """Return the head that sets `error` if a word so far is faulty, or if there is no root.

        It reads a faulty word if there is one, and else `<top>`. Only reading `<top>` gives 0.
        """
        x = self.layout
        top = self.word.top
        score = match(2 * x.is_faulty + top, x.one)
        return _sharp(Head(score, {x.error: x.is_faulty + x.one - top}, margin=1))

    @property
    def alarm(self) -> Linear:
        """A function that is at least 1 where the next word is `<error>`, and else 0.

        It is raised before `<go>` too, since a prompt may lack that word.
        """
        x = self.layout
        return 2 * x.error + x.is_faulty + x.one - self._so_far.go


def _sharp(head: Head) -> HeadWeights:
    """Return a head's weights, at the temperature that gives its wanted sources `LEAD`."""
    return head.weights(LEAD / head.margin)
