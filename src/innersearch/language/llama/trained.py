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
from innersearch.language.llama.program import PROBE_BITS
from innersearch.language.words import Language
from innersearch.transformer import gates
from innersearch.transformer.registers import Layout, Linear, Register
from innersearch.transformer.weights import FeedForward
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import DUMMY

HEAD_SIZE = 256
KEY_SCALE = 4096  # keys are multiplied by it and queries divided, lest those overflow float16
# The places of the two trained layers in the Llama.
FIRST = 2
LAST = 3

Weights = Mapping[str, np.ndarray]


class TrainedProgram:
    """A trained model's embeddings and layers, ready to be compiled."""

    precisions = ("float32",)
    head_size = HEAD_SIZE
    norm_gain = 2.0**14  # a step's scalars may be large
    logit_scale = 16

    def __init__(self, language: Language, weights: Weights, search: SearchSpec):
        """`search` is the one that the weights were trained for."""
        if language.nodes > MOST_NODES or language.levels != LEVELS:
            raise InputError(
                f"a trained model has at most {MOST_NODES:,} names and exactly {LEVELS} levels; "
                "leave out --nodes and --levels"
            )
        self.language = language
        self.weights = weights
        self.search = search
        self.front = _front(language, len(weights["last_ends"]), weights["gate"].shape[1])
        self.layout = self.front.layout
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
        return [
            Layer(front.word_heads(), mlp_for(self._steps(), x, replaced=2 * DIMENSION)),
            Layer(front.edge_heads(), mlp_for(self._no_faulty_steps(), x)),
            Layer({**self._heads("first"), "faults": front.gathering_head()}, Mlp(*on_scalars)),
            Layer(self._heads("last"), self._last_mlp()),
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
            x.scalars: gates.copy(front.is_step.mapped(np.eye(x.scalars.width, 1))),
        }
        return gates.feed_forward(front.word_writes() | writes)

    def _no_faulty_steps(self) -> FeedForward:
        """Return layer 1's FFN, which clears the registers of a step that is faulty.

        In float16 `<go>` is faulty, and its scores would otherwise overflow.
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
            # The query's parts meet the key's in order: an edge's parent, its child and its code.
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
        return heads

    def _last_mlp(self) -> Mlp:
        """Return the last MLP, which writes the next node and the refusal.

        It has a unit for each trained gate and each coordinate of a symbol. Two fixed units turn
        the alarm into 0 or 1.
        """
        x = self.layout
        w = self.weights
        mixed = _dense(*_mixed_registers(x, len(w["last_ends"])))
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


def weights_in(
    tensors: Weights,
    language: Language,
    *,
    first_heads: int,
    heads: int,
    scalars: int,
    **units: int,
) -> dict[str, np.ndarray]:
    """Read the trained matrices back from where `TrainedProgram` puts them in the tensors.

    The sizes are those that `sizes_of` returns.
    """
    front = _front(language, heads, scalars)
    x = front.layout
    first_of_top = np.float32(front.dictionary[DUMMY][0])  # ±1/8, so dividing by it is exact
    # A weight on a symbol is the same in all its coordinates, so we read only the first.
    own = [x.previous.place.start, x.current.place.start]
    ends = [x.parent.place.start, x.child.place.start]
    mixed = [register.place.start for register in _mixed_registers(x, heads)]
    on_scalars = x.scalars.place
    hidden_units = slice(units["hidden"])
    gate_units = slice(units["gates"])

    def tensor(layer: int, name: str) -> np.ndarray:
        return tensors[f"model.layers.{layer}.{name}_proj.weight"]

    def of_heads(matrix: np.ndarray, count: int) -> np.ndarray:
        """Return a projection's first `count` heads, [head, row, coordinate]."""
        return matrix.reshape(-1, HEAD_SIZE, x.width)[:count]

    # The last MLP repeats each gate for every coordinate of a symbol.
    last_gate = tensor(LAST, "mlp.gate")[::DIMENSION]  # [gate, coordinate]
    last_up = tensor(LAST, "mlp.up")[::DIMENSION]  # [gate, coordinate]
    # A last head's value holds the code, and then the mixture of the edge's ends.
    last_values = of_heads(tensor(LAST, "self_attn.v"), heads)
    found = {
        "gate": tensor(FIRST, "mlp.gate")[hidden_units, on_scalars],
        "up": tensor(FIRST, "mlp.up")[hidden_units, on_scalars],
        "down": tensor(FIRST, "mlp.down")[on_scalars, hidden_units],
        "last_gate": last_gate[gate_units, on_scalars],
        "last_up": last_up[gate_units, mixed],
        "last_end": last_up[gate_units, on_scalars.start] / first_of_top,
        "last_ends": last_values[:, LEVELS, ends],
    }
    for name, layer, count in (("first", FIRST, first_heads), ("last", LAST, heads)):
        # A query's rows meet an edge's parent, its child and its code. In the first layer, one
        # more row keeps the words that are no step away from the edges.
        used_rows = 2 * DIMENSION + LEVELS + (1 if layer == FIRST else 0)
        rows = blocks.still_slots(used_rows, HEAD_SIZE)
        query = of_heads(tensor(layer, "self_attn.q"), count)[:, rows]  # [head, row, coordinate]
        query = query * np.float32(KEY_SCALE / HEAD_SIZE**0.5)
        on_ends = query[:, [0, DIMENSION]]  # [head, parent or child, coordinate]
        pairs = on_ends[..., own]  # [head, parent or child, previous or current]
        on_code = query[:, 2 * DIMENSION : 2 * DIMENSION + LEVELS]  # [head, level, coordinate]
        output = of_heads(tensor(layer, "self_attn.o").T, count)  # [head, row, coordinate]
        found[f"{name}_pairs"] = pairs.mT  # [head, previous or current, parent or child]
        found[f"{name}_query"] = on_code[..., on_scalars]  # [head, level, scalar]
        found[f"{name}_value"] = output[:, :LEVELS, on_scalars].mT  # [head, scalar, level]
    return found


def sizes_of(weights: Weights) -> dict[str, int]:
    """Return a trained model's sizes, as the keyword arguments of `weights_in`."""
    return {
        "first_heads": len(weights["first_pairs"]),
        "heads": len(weights["last_pairs"]),
        "scalars": weights["gate"].shape[1],
        "hidden": len(weights["gate"]),
        "gates": len(weights["last_gate"]),
    }


def _front(language: Language, heads: int, scalars: int) -> Front:
    """Return the front layers, with the registers that a trained model of these sizes needs."""
    symbols = ["parent", "child", "previous", "current", *(f"read_{h}" for h in range(heads))]
    widths = dict.fromkeys([*symbols, "written"], DIMENSION)
    widths |= {"code": LEVELS, "scalars": scalars, "refusal": 1}
    return Front(language, widths, PROBE_BITS["float32"])


def _mixed_registers(x: Layout, heads: int) -> list[Register]:
    """Return the registers whose symbols the last MLP mixes into the next node."""
    return [x.previous, x.current, *(x[f"read_{head}"] for head in range(heads))]


def _dense(*parts: Linear) -> np.ndarray:
    """Return the matrices of linear functions, stacked into one array [row, coordinate]."""
    return sparse.vstack([part.matrix for part in parts]).toarray()
