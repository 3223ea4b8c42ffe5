"""One forward pass with everything kept, to look inside a model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from innersearch.errors import InputError
from innersearch.transformer.kernels import SparseFfn
from innersearch.transformer.weights import Transformer

Overwrite = Mapping[Any, ArrayLike]  # by a head, or by a stage and a register
MAX_TOKENS = 8192  # every head's scores are kept, [token, token]


class Trace:
    """One forward pass, with every stage and each head's scores and output.

    The stages are `input`, `ffn0`, `attention0`, `ffn1`, … and each holds [token, p].

    `overwrite` maps a stage and a register to values that replace the register's after that stage,
    or a head to values that replace its output. `silenced` maps a head to a mask of the tokens for
    which it writes nothing.
    """

    def __init__(
        self,
        model: Transformer,
        tokens: np.ndarray,
        overwrite: Overwrite | None = None,
        silenced: Mapping[str, np.ndarray] | None = None,
    ):
        if len(tokens) > MAX_TOKENS:
            raise InputError(f"a trace takes at most {MAX_TOKENS:,} tokens, not {len(tokens):,}")
        self.model = model
        self._silenced = silenced or {}
        self._width = tokens.shape[1]
        self._patches = {k: v for k, v in (overwrite or {}).items() if isinstance(k, str)}
        self._overwrite = {k: v for k, v in (overwrite or {}).items() if not isinstance(k, str)}
        if not all(isinstance(key, tuple) and len(key) == 2 for key in self._overwrite):
            raise InputError("a key of `overwrite` is a head, or a pair of a stage and a register")
        self.stages: dict[str, np.ndarray] = {}
        self._scores: dict[str, np.ndarray] = {}
        self._outputs: dict[str, np.ndarray] = {}
        self._ffns = [SparseFfn(ffn, float) for ffn in model.ffns]
        x = self._keep("input", model.layout.widened(tokens.astype(float)))
        x = self._keep("ffn0", self._ffns[0](x.T).T)
        for index, layer in enumerate(model.layers):
            for name in layer:
                self._scores[name], self._outputs[name] = self._attend(name, x, len(x))
            x = self._keep(f"attention{index}", x + sum(self._outputs[name] for name in layer))
            x = self._keep(f"ffn{index + 1}", self._ffns[index + 1](x.T).T)
        self.prediction = x[-1, : self._width]
        # These calls refuse a stage or a head that the model lacks.
        for stage, _ in self._overwrite:
            self._stage(stage)
        for head in self._patches:
            self.scores(head)

    def _attend(self, head: str, x: np.ndarray, queries: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a head's scores and its output, for the last `queries` tokens."""
        score, value = self.model.heads[head]
        scores = (score @ x[-queries:].T).T @ x.T
        if self.model.causal:
            scores += np.triu(np.full(scores.shape, -np.inf), len(x) - queries + 1)
        output = np.zeros_like(x)
        output[-queries:] = (value @ (special.softmax(scores, axis=1) @ x).T).T
        if head in self._silenced:
            output[self._silenced[head]] = 0
        if head in self._patches:
            patch_output(output, self._patches[head], head)
        return scores, output[-queries:]

    def prediction_without(self, head: str, tokens: np.ndarray) -> np.ndarray:
        """Return the prediction if the head wrote nothing for that mask of tokens.

        Only the later layers are computed again.
        """
        layers = self.model.layers
        start = next(index for index, layer in enumerate(layers) if head in layer)
        x = self.stages[f"attention{start}"] - tokens[:, None] * self._outputs[head]
        for index in range(start + 1, len(layers)):
            x = self._ffns[index](x.T).T
            queries = 1 if index == len(layers) - 1 else len(x)
            x = x[-queries:] + sum(self._attend(name, x, queries)[1] for name in layers[index])
        return self._ffns[-1](x[-1:].T)[: self._width, 0]

    def output(self, head: str) -> np.ndarray:
        """Return what a head added to each token: [token, p].

        `overwrite={head: values}` takes values of this form.
        """
        self.scores(head)  # refuses an unknown head
        return self._outputs[head]

    def scores(self, head: str) -> np.ndarray:
        """Return a head's scores: [query, source]."""
        if not isinstance(head, str) or head not in self._scores:
            raise InputError(f"no head {head!r}; there are {', '.join(self._scores)}")
        return self._scores[head]

    def attention(self, head: str) -> np.ndarray:
        """Return a head's attention: [query, source]. Each row sums to 1."""
        return special.softmax(self.scores(head), axis=1)

    def register(self, name: str, stage: str) -> np.ndarray:
        """Return a register after a stage: [token, width], or [token] for a scalar."""
        return self.model.layout[name].read(self._stage(stage))

    def _stage(self, stage: str) -> np.ndarray:
        if not isinstance(stage, str) or stage not in self.stages:
            raise InputError(f"no stage {stage!r}; there are {', '.join(self.stages)}")
        return self.stages[stage]

    def _keep(self, stage: str, x: np.ndarray) -> np.ndarray:
        """Apply a stage's overwrites to `x` in place, store it, and return it."""
        for (where, name), values in self._overwrite.items():
            if where == stage:
                register = self.model.layout[name].read(x)
                try:
                    register[...] = values
                except (TypeError, ValueError) as error:
                    raise InputError(f"the values for {name} at {stage}: {error}") from error
        self.stages[stage] = x
        return x


def patch_output(output: np.ndarray, values: ArrayLike, head: str) -> None:
    """Replace a head's output. Rows go to the first tokens, so that another length fits too."""
    try:
        given = np.asarray(values, dtype=float)
        if given.ndim == 2:
            output[: len(given)] = given[: len(output)]
        else:
            output[...] = given
    except (TypeError, ValueError) as error:
        raise InputError(f"the values for head {head}: {error}") from error
