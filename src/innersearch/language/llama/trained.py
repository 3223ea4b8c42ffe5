"""A trained language model as a Llama's layers: the two in front, and then its own two.

Each trained matrix is placed in a tensor as it is, or times a power of two. So compiling rounds
nothing, and `weights_in` can read the matrices back.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from innersearch.errors import InputError
from innersearch.language.format import LEVEL_CODE, LEVELS, MOST_NODES
from innersearch.language.llama import blocks
from innersearch.language.llama.blocks import Layer, Mlp, mlp_for
from innersearch.language.llama.front import DIMENSION, LEAD, AnyHead, Factors, Front
from innersearch.language.words import Language
from innersearch.transformer import gates
from innersearch.transformer.registers import Layout, Linear, Register
from innersearch.transformer.weights import FeedForward

HEAD_SIZE = 256
KEY_SCALE = 4096  # it is taken from the queries, whose weights would overflow float16
FIRST, LAST = 2, 3  # the trained layers

Weights = Mapping[str, np.ndarray]


class TrainedProgram:
    precisions = ("float32",)
    head_size = HEAD_SIZE
    norm_gain = 2.0**14  # a step's scalars may be large
    logit_scale = 16

    def __init__(self, language: Language, weights: Weights):
        if language.nodes > MOST_NODES or language.levels != LEVELS:
            raise InputError(
                f"a trained model has at most {MOST_NODES:,} names and exactly {LEVELS} levels; "
                "leave out --nodes and --levels"
            )
        self.language, self.weights = language, weights
        self.front = _front(language, len(weights["last_ends"]), weights["gate"].shape[1])
        self.layout, self.dictionary = self.front.layout, self.front.dictionary
        self.next_node, self.refusal = self.layout.written, 1024 * self.layout.refusal
        self.ending = 3072 * self.layout.is_error  # float16 holds no logit above 2^16

    def embeddings(self) -> dict[str, np.ndarray]:
        words = self.front.embeddings()
        for word, level in self.language.rewards.items():
            words[word] = words[word] + self.layout.tokens(code=LEVEL_CODE[level])
        return words

    def layers(self) -> list[Layer]:
        x, front, w = self.layout, self.front, self.weights
        on_scalars = (_dense(x.scalars.mapped(each)) for each in (w["gate"], w["up"], w["down"].T))
        return [
            Layer(front.word_heads(), mlp_for(self._steps(), x, replaced=2 * DIMENSION)),
            Layer(front.edge_heads(), mlp_for(self._no_faulty_steps(), x)),
            Layer({**self._heads("first"), "faults": front.gathering_head()}, Mlp(*on_scalars)),
            Layer(self._heads("last"), self._last_mlp()),
        ]

    def _steps(self) -> FeedForward:
        """Layer 0's FFN. The first scalar becomes 1 on a step, and stays 0 on the prompt."""
        x, front = self.layout, self.front
        from_the_top = gates.gate_symbol(x.symbol, gates.switch_on(front.word.go, x.one))
        writes = {
            x.previous: front.on_steps(x.child) + from_the_top,
            x.scalars: gates.copy(front.is_step.mapped(np.eye(x.scalars.width, 1))),
        }
        return gates.feed_forward(front.word_writes() | writes)

    def _no_faulty_steps(self) -> FeedForward:
        """Layer 1's FFN. In float16 `<go>` is faulty, and its scores would overflow."""
        x = self.layout
        is_faulty = gates.switch_on(x.is_faulty, x.one)
        step = (x.previous, x.current, x.scalars)
        return gates.feed_forward({each: -1 * gates.gate(each, is_faulty, 1) for each in step})

    def _heads(self, layer: str) -> dict[str, AnyHead]:
        x, w, heads = self.layout, self.weights, {}
        for head, pairs in enumerate(w[f"{layer}_pairs"].astype(float)):
            query = [a * x.previous + b * x.current for a, b in pairs.T.tolist()]
            query.append(x.scalars.mapped(w[f"{layer}_query"][head]))
            key: list[Linear] = [x.parent, x.child, x.code]
            value: list[Linear] = [x.code]
            output = [x.scalars.mapped(w[f"{layer}_value"][head].T)]
            if layer == "first":
                # A word that is no step reads only blanks, so that its scalars stay at 0.
                query.append(LEAD * (x.scalars[0] - x.one))
                key.append(self.front.word.reward)
            else:
                of_parent, of_child = w["last_ends"][head].tolist()
                value.append(of_parent * x.parent + of_child * x.child)
                output.append(x[f"read_{head}"])
            name = f"{int(layer == 'last')}{chr(ord('a') + head)}"
            heads[name] = Factors(
                _dense(*query) / KEY_SCALE,
                _dense(*key) * KEY_SCALE,
                _dense(*value),
                _dense(*output),
            )
        return {**heads}

    def _last_mlp(self) -> Mlp:
        """A unit for each gate and coordinate. Two fixed ones turn the alarm into 0 or 1."""
        x, w = self.layout, self.weights
        mixed = _dense(*_mixed_registers(x, len(w["last_ends"])))
        trained = Mlp(
            gate=_dense(x.scalars.mapped(w["last_gate"])).repeat(DIMENSION, axis=0),
            up=np.kron(w["last_up"], np.eye(DIMENSION)) @ mixed,
            down=np.tile(_dense(x.written), (len(w["last_gate"]), 1)),
        )
        refusal = gates.clip(gates.switch_on(self.front.alarm, x.one), x.one)
        fixed = mlp_for(gates.feed_forward({x.refusal: refusal}), x)
        return Mlp(*map(np.vstack, zip(trained, fixed, strict=True)))


def weights_in(
    tensors: Weights,
    language: Language,
    *,
    first_heads: int,
    heads: int,
    scalars: int,
    **units: int,
) -> dict[str, np.ndarray]:
    """The trained matrices of a Llama's tensors, if they lie where `TrainedProgram` puts them."""
    x = _front(language, heads, scalars).layout
    own = [x.previous.place.start, x.current.place.start]
    ends = [x.parent.place.start, x.child.place.start]
    mixed = [register.place.start for register in _mixed_registers(x, heads)]

    def tensor(layer: int, name: str) -> np.ndarray:
        return tensors[f"model.layers.{layer}.{name}_proj.weight"]

    def of_heads(matrix: np.ndarray, count: int) -> np.ndarray:
        return matrix.reshape(-1, HEAD_SIZE, x.width)[:count]

    found = {
        "gate": tensor(FIRST, "mlp.gate")[: units["hidden"], x.scalars.place],
        "up": tensor(FIRST, "mlp.up")[: units["hidden"], x.scalars.place],
        "down": tensor(FIRST, "mlp.down")[x.scalars.place, : units["hidden"]],
        "last_gate": tensor(LAST, "mlp.gate")[::DIMENSION][: units["gates"], x.scalars.place],
        "last_up": tensor(LAST, "mlp.up")[::DIMENSION][: units["gates"], mixed],
        "last_ends": of_heads(tensor(LAST, "self_attn.v"), heads)[:, LEVELS, ends],
    }
    for name, layer, count in (("first", FIRST, first_heads), ("last", LAST, heads)):
        rows = blocks.still_slots(2 * DIMENSION + LEVELS + (layer == FIRST), HEAD_SIZE)
        query = of_heads(tensor(layer, "self_attn.q"), count)[:, rows]
        query = query * np.float32(KEY_SCALE / HEAD_SIZE**0.5)
        output = of_heads(tensor(layer, "self_attn.o").T, count)
        found[f"{name}_pairs"] = query[:, [0, DIMENSION]][..., own].mT
        found[f"{name}_query"] = query[:, 2 * DIMENSION :][:, :LEVELS, x.scalars.place]
        found[f"{name}_value"] = output[:, :LEVELS, x.scalars.place].mT
    return found


def sizes_of(weights: Weights) -> dict[str, int]:
    """The arguments of `weights_in`."""
    return {
        "first_heads": len(weights["first_pairs"]),
        "heads": len(weights["last_pairs"]),
        "scalars": weights["gate"].shape[1],
        "hidden": len(weights["gate"]),
        "gates": len(weights["last_gate"]),
    }


def _front(language: Language, heads: int, scalars: int) -> Front:
    symbols = ["parent", "child", "previous", "current", *(f"read_{h}" for h in range(heads))]
    widths = dict.fromkeys([*symbols, "written"], DIMENSION)
    return Front(language, widths | {"code": LEVELS, "scalars": scalars, "refusal": 1}, 12)


def _mixed_registers(x: Layout, heads: int) -> list[Register]:
    return [x.previous, x.current, *(x[f"read_{head}"] for head in range(heads))]


def _dense(*parts: Linear) -> np.ndarray:
    return sparse.vstack([part.matrix for part in parts]).toarray()
