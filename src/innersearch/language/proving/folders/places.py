"""Where a folder says that its registers lie.

That is only a hint. The proof checks all that it needs of each register, so a wrong hint loses the
proof, and never gives one.
"""

from itertools import accumulate, count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from innersearch.language.format import DIMENSION, LEVELS
from innersearch.language.proving.folders.settings import Config, read_json
from innersearch.proving.intervals import OutOfReachError

CIRCUIT = "circuit.json"


class Places(NamedTuple):
    """The coordinates of the registers that the proof speaks of. Each is an array of indices."""

    symbol: np.ndarray  # a word's own name, in its embedding
    parent: np.ndarray
    child: np.ndarray
    previous: np.ndarray
    current: np.ndarray
    reads: list[np.ndarray]  # one for each trained head of the last layer
    written: np.ndarray  # it may be where `symbol` was
    code: np.ndarray
    scalars: np.ndarray
    one: int

    @property
    def names(self) -> np.ndarray:
        """[register, coordinate of a name]: all the registers that can hold a name."""
        trained = [self.parent, self.child, self.previous, self.current, *self.reads, self.written]
        return np.unique([self.symbol, *trained], axis=0)

    @property
    def trained(self) -> np.ndarray:
        """The coordinates that the trained layers read or write."""
        names = [self.parent, self.child, self.previous, self.current, *self.reads, self.written]
        return np.concatenate([*names, self.code, self.scalars])


def read_places(folder: Path, config: Config) -> Places:
    """Return the places that a folder names, after checking that no two overlap."""
    if sizes := config.innersearch_trained_sizes:
        registers = _registers_of_first_format(sizes)
    else:
        registers = read_json(folder / CIRCUIT).get("registers", {})

    def place(name: str, width: int | None = None) -> np.ndarray:
        match registers.get(name) if isinstance(registers, dict) else None:
            case [int(start), int(stop)] if 0 <= start < stop <= config.hidden_size:
                if width in (None, stop - start):
                    return np.arange(start, stop)
        raise OutOfReachError(f"it does not say where the register {name} lies")

    names = ["symbol", "parent", "child", "previous", "current", "written"]
    symbol, parent, child, previous, current, written = (place(name, DIMENSION) for name in names)
    read_names = takewhile(registers.__contains__, (f"read_{head}" for head in count()))
    reads = [place(name, DIMENSION) for name in read_names]
    code, scalars, one = place("code", LEVELS), place("scalars"), int(place("one", 1)[0])
    places = Places(symbol, parent, child, previous, current, reads, written, code, scalars, one)

    claimed = [*places.trained, one]
    if not np.array_equal(symbol, written):
        claimed.extend(symbol)
    if len(set(claimed)) < len(claimed) or len(reads) > config.num_attention_heads:
        raise OutOfReachError("its registers overlap, or do not fit its heads")
    return places


def _registers_of_first_format(sizes: dict[str, int]) -> dict[str, Any]:
    """Return the places in a folder of release 951beb8, whose config has only the model's sizes."""
    heads = min(sizes.get("heads", 0), DIMENSION)
    names = ["parent", "child", "previous", "current", *(f"read_{h}" for h in range(heads))]
    widths = dict.fromkeys([*names, "written"], DIMENSION)
    widths |= {"code": LEVELS, "scalars": sizes.get("scalars", 0), "refusal": 1}
    widths |= {"symbol": DIMENSION, "level": LEVELS, "kinds": 20, "one": 1}
    stops = dict(zip(widths, accumulate(widths.values()), strict=True))
    return {name: [stop - widths[name], stop] for name, stop in stops.items()}
