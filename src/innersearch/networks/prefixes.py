"""Prefixes as their distinct tokens and the counts of those.

In a model without positions or a mask, equal tokens have equal states in every layer. So a token
that occurs k times is computed once, and log k is added to its score.
"""

import numpy as np
import torch
from torch import Tensor

MOST_TOKENS_FOR_EACH_PLACE = 4  # past this, sharing the scores costs more than it saves


class Prefixes:
    """A batch of b prefixes, each held as its distinct tokens and their counts.

    There are m such tokens in all, and at most n in one prefix. Values for them come either as m
    rows, or padded to [b, n, …].
    """

    def __init__(self, vocabulary: Tensor, counts: Tensor, last_tokens: Tensor):
        """Take the tokens [v, p], their counts in each prefix [b, v], and each one's last [b]."""
        self.vocabulary = vocabulary
        self.counts = counts
        occurs = counts > 0
        self.present = occurs.nonzero()  # [m, 2]: a prefix and one of its tokens
        self.tokens = vocabulary.index_select(0, self.present[:, 1])  # [m, p]
        places = occurs.cumsum(dim=1) - 1  # [b, v]: a token's place in its padded prefix
        rows = occurs.flatten().cumsum(dim=0).view_as(occurs) - 1  # [b, v]: its row in `present`
        self.last_rows = rows.gather(1, last_tokens[:, None])[:, 0]  # [b], among `present`
        self._shape = len(counts), int(places.max()) + 1
        self._places = self.present[:, 0] * self._shape[1] + places[occurs]
        self.bias = self.padded(counts[occurs].log(), -torch.inf)  # [b, n]

    @property
    def share_most_tokens(self) -> bool:
        """Whether the vocabulary is so small that scoring all its pairs once saves work."""
        return len(self.vocabulary) <= MOST_TOKENS_FOR_EACH_PLACE * self._shape[1]

    def padded(self, rows: Tensor, filling: float = 0) -> Tensor:
        """Arrange the rows, [m, …], by prefix as [b, n, …], with `filling` in the empty places."""
        empty = rows.new_full((self._shape[0] * self._shape[1], *rows.shape[1:]), filling)
        return empty.index_copy_(0, self._places, rows).unflatten(0, self._shape)

    def filled(self, padded: Tensor) -> Tensor:
        """Return the filled places of a padded tensor, [b, n, …], as rows, [m, …]."""
        return padded.flatten(0, 1).index_select(0, self._places)


class NumberedTokens:
    """Walks as a vocabulary of their distinct tokens, and each token's number in it."""

    def __init__(self, tokens: Tensor):
        """Number the tokens of whole walks, [walk, n, p], in the order of their first use."""
        rows = tokens.detach().flatten(0, 1).cpu().numpy()
        number_of: dict[bytes, int] = {}
        numbers = np.array([number_of.setdefault(row.tobytes(), len(number_of)) for row in rows])
        _, first_uses = np.unique(numbers, return_index=True)
        self.vocabulary = tokens.flatten(0, 1)[first_uses]
        self.numbers = torch.tensor(numbers, device=tokens.device).view(tokens.shape[:2])

    def prefixes(self, walks: Tensor, lengths: Tensor) -> Prefixes:
        """Return the first `lengths[i]` tokens of each walk `walks[i]`."""
        lengths = lengths.to(self.numbers.device)[:, None]
        used, numbers = self.numbers[walks, : int(lengths.max())].unique(return_inverse=True)
        within = torch.arange(numbers.shape[1], device=lengths.device) < lengths
        counts = self.vocabulary.new_zeros(len(walks), len(used))
        counts.scatter_add_(1, numbers, within.to(counts.dtype))
        return Prefixes(self.vocabulary[used], counts, numbers.gather(1, lengths - 1)[:, 0])
