"""Appendix B.4: gradient descent on one head's temperature, under the source-selection loss."""

from collections.abc import Iterator, Sequence

import numpy as np


class SourceSelection:
    def __init__(self, scores: Sequence[np.ndarray], oracles: Sequence[np.ndarray]):
        """For each prefix: the sources' scores at temperature 1, and which of them are wanted."""
        pairs = list(zip(scores, oracles, strict=True))
        self.margin = min(s[o].min() - s[~o].max(initial=-np.inf) for s, o in pairs)  # γ
        self.spread = max(np.ptp(s) for s, _ in pairs)  # Γ
        # Scores repeat, so count how many sources of each prefix lie at each distance from its top.
        gaps = [np.round(s.max() - s, 9) for s, _ in pairs]
        self._gaps = np.unique(np.concatenate(gaps))
        counts = np.zeros((len(pairs), 2, len(self._gaps)))
        for prefix, (gap, oracle) in enumerate(zip(gaps, oracles, strict=True)):
            np.add.at(counts[prefix], (oracle.astype(int), np.searchsorted(self._gaps, gap)), 1)
        counts, repeats = np.unique(counts, axis=0, return_counts=True)
        self._counts, self._share = counts.swapaxes(0, 1).copy(), repeats / len(pairs)

    def tails(self, temperature: float) -> np.ndarray:
        """τ: the attention on unwanted sources, for each distinct prefix."""
        wrong, right = self._counts @ np.exp(-temperature * self._gaps)
        return wrong / (wrong + right)

    def loss(self, temperature: float) -> float:
        return float(self._share @ -np.log1p(-self.tails(temperature)))

    def gradient(self, temperature: float) -> float:
        weights = np.exp(-temperature * self._gaps)
        wrong, right = self._counts @ weights
        wrong_gap, right_gap = self._counts @ (self._gaps * weights)
        return float(self._share @ ((right_gap * wrong / right - wrong_gap) / (wrong + right)))

    @property
    def step_size(self) -> float:
        """1 / L_sm. The curvature is a difference of two variances, each at most Γ²/4."""
        return 4 / self.spread**2

    def descend(self, start: float) -> Iterator[float]:
        """λ_0, λ_1, …"""
        temperature = start
        while True:
            yield temperature
            temperature -= self.step_size * self.gradient(temperature)
