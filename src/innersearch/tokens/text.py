"""What a language model's search layers see: a prompt's edges, and the last two nodes of a step."""

import numpy as np

LEVELS = 10  # the rewards are the whole numbers below this
# [level, k]: 1 if the level is at least k, so that neighbours share most of their code.
LEVEL_CODE = np.tril(np.ones((LEVELS, LEVELS), dtype=np.float32))
