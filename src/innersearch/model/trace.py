"""One forward pass with everything kept, to look inside a model."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from innersearch.errors import InputError
from innersearch.model.kernels import SparseFfn
from innersearch.model.transformer import Transformer

Overwrite = Mapping[tuple[str, str], ArrayLike]
MAX_TOKENS = 8192  # every head's scores are kept, [token, token]


class Trace:
    """The stages are `input`, `ffn0`, `attention0`, `ffn1`, … and each holds [token, p].

    `overwrite` maps a stage and a register to values that replace the register's after that stage.
    """

    def __init__(self, model: Transformer, tokens: np.ndarray, overwrite: Overwrite | None = None):
        if len(tokens) > MAX_TOKENS:
            raise InputError(f"a trace takes at most {MAX_TOKENS:,} tokens, not {len(tokens):,}")
        self.model, self._overwrite = model, overwrite or {}
        if not all(isinstance(key, tuple) and len(key) == 2 for key in self._overwrite):
            raise InputError("each key of `overwrite` is a pair of a stage and a register")
        self.stages: dict[str, np.ndarray] = {}
        self._scores: dict[str, np.ndarray] = {}
        x = self._keep("input", model.layout.widened(tokens.astype(float)))
        x = self._keep("ffn0", SparseFfn(model.ffns[0], float)(x.T).T)
        hidden = np.triu(np.full((len(x), len(x)), -np.inf), 1) if model.causal else 0
        for index, layer in enumerate(model.layers):
            output = x.copy()
            for name, (score, value) in layer.items():
                self._scores[name] = (score @ x.T).T @ x.T + hidden
                output += (value @ (self.attention(name) @ x).T).T
            x = self._keep(f"attention{index}", output)
            x = self._keep(f"ffn{index + 1}", SparseFfn(model.ffns[index + 1], float)(x.T).T)
        self.prediction = x[-1, : tokens.shape[1]]
        for stage, _ in self._overwrite:
            self._stage(stage)

    def scores(self, head: str) -> np.ndarray:
        """[query, source]."""
        if not isinstance(head, str) or head not in self._scores:
            raise InputError(f"no head {head!r}; there are {', '.join(self._scores)}")
        return self._scores[head]

    def attention(self, head: str) -> np.ndarray:
        """[query, source]; each row sums to 1."""
        return special.softmax(self.scores(head), axis=1)

    def register(self, name: str, stage: str) -> np.ndarray:
        """[token, width], or [token] for a scalar."""
        return self.model.layout[name].read(self._stage(stage))

    def _stage(self, stage: str) -> np.ndarray:
        if not isinstance(stage, str) or stage not in self.stages:
            raise InputError(f"no stage {stage!r}; there are {', '.join(self.stages)}")
        return self.stages[stage]

    def _keep(self, stage: str, x: np.ndarray) -> np.ndarray:
        for (where, name), values in self._overwrite.items():
            if where == stage:
                register = self.model.layout[name].read(x)
                try:
                    register[...] = values
                except (TypeError, ValueError) as error:
                    raise InputError(f"the values for {name} at {stage}: {error}") from error
        self.stages[stage] = x
        return x


class Tracer:
    """A decoder that traces each whole prefix, so that registers can be overwritten."""

    def __init__(self, model: Transformer, overwrite: Overwrite):
        self._model, self._overwrite = model, overwrite
        self._tokens: list[np.ndarray] = []

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        self._tokens.append(tokens)
        return Trace(self._model, np.vstack(self._tokens), self._overwrite).prediction
