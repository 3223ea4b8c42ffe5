"""What the proof lets each head read, as a table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from innersearch.language.proving.bounds import StepBounds
from innersearch.language.proving.situations import Role
from innersearch.language.proving.tables import SHAPES

COLUMNS = ["step", "head", "source", "parent", "child", "rewards"]
ROLE_NAMES = {
    Role.PREVIOUS: "previous",
    Role.CURRENT: "current",
    Role.PARENT: "parent",
    Role.NEXT_CHILD: "next child",
    Role.STRANGER: "other",
}


def reads_of(bounds: StepBounds, moves: list[str]) -> pd.DataFrame:
    """Return a row for each kind of source that a head can read, in each kind of step.

    `moves` gives each situation's kind of step. A head that writes nothing has no rows.
    """
    near_of_heads = _near_of_heads(bounds)
    rows: list[tuple[object, ...]] = []
    for move in dict.fromkeys(moves):
        is_of_move = np.array(moves) == move
        for head, near in near_of_heads.items():
            for shape, levels in zip(SHAPES, near[is_of_move].any(axis=0), strict=True):
                if shape is None and levels.any():
                    rows.append((move, head, "blank", None, None, []))
                elif shape is not None and levels.any():
                    parent, child = (ROLE_NAMES[role] for role in shape)
                    rows.append(
                        (move, head, "edge", parent, child, np.flatnonzero(levels).tolist())
                    )
    return pd.DataFrame(rows, columns=COLUMNS)


def _near_of_heads(bounds: StepBounds) -> Mapping[str, np.ndarray]:
    """Return each working head's near sources, [case, shape, level], by the head's name."""
    w = bounds.weights
    first_writes = w["first_value"].any(axis=(1, 2))
    last_writes = w["last_value"].any(axis=(1, 2)) | w["last_ends"].any(axis=1)
    layers = [(first_writes, bounds.first_near), (last_writes, bounds.last_near)]
    return {
        f"{layer}{chr(ord('a') + place)}": near[:, place]
        for layer, (writes, near) in enumerate(layers)
        for place in np.flatnonzero(writes)
    }
