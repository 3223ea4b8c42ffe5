"""A trained language model as a Llama's layers: the two in front, and then its own two.

Each trained matrix is placed in a tensor as it is, or times a power of two. So compiling rounds
nothing.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from innersearch.errors import InputError
from innersearch.language.format import LEVEL_CODE, LEVELS, MOST_NODES
from innersearch.language.llama.blocks import Layer, Mlp, mlp_for
from innersearch.language.llama.front import DIMENSION, LEAD, AnyHead, Front, MixingHead
from innersearch.language.llama.program import PROBE_BITS
from innersearch.language.words import Language
from innersearch.transformer import gates
from innersearch.transformer.heads import match
from innersearch.transformer.registers import Linear
from innersearch.transformer.weights import FeedForward
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY

HEAD_SIZE = 256
KEY_GAIN = 256

Weights = Mapping[str, np.ndarray]


class TrainedProgram:
    """A trained model's embeddings and layers, ready to be compiled."""

    head_size = HEAD_SIZE
    norm_gain = 2.0**14  # a step's scalars may be large
    logit_scale = 16

    def __init__(
        self,
        language: Language,
        weights: Weights,
        search: SearchSpec,
        precisions: tuple[str, ...] = ("float32",),
    ):
        """`search` is the one that the weights were trained for.

        The `precisions` go from the highest to the lowest. In a lower one it writes `<error>`.
        """
        require_trained_language(language)
        self.language = language
        self.weights = weights
        self.search = search
        self.precisions = precisions
        self._reads = [f"read_{head}" for head in range(len(weights["last_ends"]))]
        widths = dict.fromkeys(["parent", "child", "previous", "current", *self._reads], DIMENSION)
        widths |= {"code": LEVELS, "scalars": weights["gate"].shape[1], "refusal": 1}
        self.front = Front(language, widths, PROBE_BITS[precisions[-1]])
        # Layer 0 clears a word's own symbol, which leaves room for the next node's.
        self.layout = self.front.layout.also_named(written="symbol")
        self.dictionary = self.front.dictionary
        # The logits are read from these: the names', that of `<error>`, and that of the end.
        self.next_node = self.layout.written
        self.refusal = 1024 * self.layout.refusal
        self.ending = 3072 * self.layout.is_error  # float16 holds no logit above 2^16

    def embeddings(self) -> dict[str, np.ndarray]:
        """Return each word's embedding. A reward's also holds the code of its level."""
        words = self.front.embeddings()
        for word, level in self.language.rewards.items():
            words[word] = words[word] + self.layout.tokens(code=LEVEL_CODE[level])
        return words

    def layers(self) -> list[Layer]:
        """Return the two front layers, and then the two trained ones."""
        x = self.layout
        front = self.front
        w = self.weights
        on_scalars = (_dense(x.scalars.mapped(each)) for each in (w["gate"], w["up"], w["down"].T))
        first_heads = {**self._heads("first"), "faults": front.gathering_head()}
        return [
            Layer(front.word_heads(), mlp_for(self._steps(), x, replaced=2 * DIMENSION)),
            Layer(front.edge_heads(), mlp_for(self._no_faulty_steps(), x)),
            Layer(first_heads, Mlp(*on_scalars), KEY_GAIN),
            Layer(self._heads("last"), self._last_mlp(), KEY_GAIN),
        ]

    def _steps(self) -> FeedForward:
        """Return layer 0's FFN, which also gives each step its previous node and its scalars.

        The first scalar becomes 1 on a step, and stays 0 on the prompt.
        """
        x = self.layout
        front = self.front
        from_the_top = gates.gate_symbol(x.symbol, gates.switch_on(front.word.go, x.one))
        writes = {
            x.previous: front.on_steps(x.child) + from_the_top,
            x.symbol: -1 * gates.copy(x.symbol),
            x.scalars: gates.copy(front.is_step.mapped(np.eye(x.scalars.width, 1))),
        }
        return gates.feed_forward(front.word_writes() | writes)

    def _no_faulty_steps(self) -> FeedForward:
        """Return layer 1's FFN, which clears the registers of a step that is faulty.

        In too low a precision `<go>` is faulty, and its scores might otherwise overflow.
        """
        x = self.layout
        is_faulty = gates.switch_on(x.is_faulty, x.one)
        step = (x.previous, x.current, x.scalars)
        return gates.feed_forward({each: -1 * gates.gate(each, is_faulty, 1) for each in step})

    def _heads(self, layer: str) -> dict[str, AnyHead]:
        """Return the heads of the trained layer "first" or "last", by names such as `0a`."""
        x = self.layout
        w = self.weights
        heads: dict[str, AnyHead] = {}
        for head, pairs in enumerate(w[f"{layer}_pairs"].astype(float)):
            on_parent, on_child = (a * x.previous + b * x.current for a, b in pairs.T.tolist())
            score = match(x.parent, on_parent) + match(x.child, on_child)
            score += match(x.code, x.scalars.mapped(w[f"{layer}_query"][head]))
            value: list[Linear] = [x.code]
            output = [x.scalars.mapped(w[f"{layer}_value"][head].T)]
            if layer == "first":
                # A word that is no step reads only blanks, so that its scalars stay at 0.
                score += match(self.front.word.reward, LEAD * (x.scalars[0] - x.one))
            else:
                value += [x.parent, x.child]
                output += [end * x[self._reads[head]] for end in w["last_ends"][head].tolist()]
            name = f"{int(layer == 'last')}{chr(ord('a') + head)}"
            heads[name] = MixingHead(score, _dense(*value), _dense(*output))
        return heads

    def _last_mlp(self) -> Mlp:
        """Return the last MLP, which writes the next node and the refusal.

        It has a unit for each trained gate and each coordinate of a symbol. Two fixed units turn
        the alarm into 0 or 1.
        """
        x = self.layout
        w = self.weights
        mixed = _dense(x.previous, x.current, *(x[name] for name in self._reads))
        # The first scalar is 1 on a step, so these weights give a gate the top's symbol.
        top = _dense(x.scalars[0].mapped(self.dictionary[DUMMY][:, None]))
        trained = Mlp(
            gate=_dense(x.scalars.mapped(w["last_gate"])).repeat(DIMENSION, axis=0),
            up=np.kron(w["last_up"], np.eye(DIMENSION)) @ mixed
            + np.kron(w["last_end"][:, None], top),
            down=np.tile(_dense(x.written), (len(w["last_gate"]), 1)),
        )
        refusal = gates.clip(gates.switch_on(self.front.alarm, x.one), x.one)
        fixed = mlp_for(gates.feed_forward({x.refusal: refusal}), x)
        return Mlp(*map(np.vstack, zip(trained, fixed, strict=True)))


def require_trained_language(language: Language) -> None:
    """Refuse a language that a trained model cannot be compiled for."""
    if language.nodes > MOST_NODES or language.levels != LEVELS:
        raise InputError(
            f"a trained model has at most {MOST_NODES:,} names and exactly {LEVELS} levels; "
            "leave out --nodes and --levels"
        )


def _dense(*parts: Linear) -> np.ndarray:
    """Return the matrices of linear functions, stacked into one array [row, coordinate]."""
    return sparse.vstack([part.matrix for part in parts]).toarray()
