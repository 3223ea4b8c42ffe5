"""Named directions of a token, so that weights are written from names and never from offsets."""

from __future__ import annotations

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from innersearch.errors import InputError


class Linear:
    """A linear function of a token: a sparse matrix [width, p]. Scalars broadcast in sums."""

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to __rmul__

    def __init__(self, matrix: sparse.csr_array):
        self.matrix = matrix
        self.width: int = matrix.shape[0]

    def __add__(self, other: Linear) -> Linear:
        if not isinstance(other, Linear):
            raise InputError(f"a token has no constants; multiply {other!r} by a register of 1")
        width = max(self.width, other.width)
        if {self.width, other.width} - {1, width}:
            raise InputError(f"cannot add values of widths {self.width} and {other.width}")
        return Linear(self.broadcast(width) + other.broadcast(width))

    def __sub__(self, other: Linear) -> Linear:
        return self + -other

    def __radd__(self, other: object) -> NoReturn:
        raise InputError("add registers to registers alone; a score's terms each come from `match`")

    __rsub__ = __radd__

    def __neg__(self) -> Linear:
        return -1 * self

    def __rmul__(self, factor: float) -> Linear:
        return Linear(factor * self.matrix)

    def __getitem__(self, row: int) -> Linear:
        return Linear(self.matrix[[row]])

    def mapped(self, matrix: ArrayLike) -> Linear:
        """Return the linear function that is `matrix` times this one."""
        return Linear(sparse.csr_array(np.atleast_2d(matrix)) @ self.matrix)

    def broadcast(self, width: int) -> sparse.csr_array:
        """Return the matrix, with a scalar's one row repeated `width` times."""
        return self.matrix[np.zeros(width, dtype=int)] if self.width == 1 else self.matrix


class Register(Linear):
    """A block of coordinates, which can be written as well as read."""

    def __init__(self, start: int, width: int, token_width: int):
        super().__init__(sparse.eye_array(width, token_width, k=start, format="csr"))
        self.place = slice(start, start + width)

    def read(self, tokens: np.ndarray) -> np.ndarray:
        """Return a view of this register in tokens: [..., width], or [...] for a scalar."""
        return tokens[..., self.place.start if self.width == 1 else self.place]


class Layout:
    """Registers side by side, in the order given: `Layout(node=64, reward=1).node`."""

    def __init__(self, **widths: int):
        self.widths = widths
        self.width = sum(widths.values())
        self.registers: dict[str, Register] = {}
        start = 0
        for name, width in widths.items():
            self.registers[name] = Register(start, width, self.width)
            start += width
        vars(self).update(self.registers)

    def __getattr__(self, name: str) -> Register:
        raise AttributeError(f"there is no register {name!r}")

    def __getitem__(self, name: str) -> Register:
        if not isinstance(name, str) or name not in self.registers:
            raise InputError(f"no register {name!r}; there are {', '.join(self.registers)}")
        return self.registers[name]

    def also_named(self, **second_names: str) -> Layout:
        """Return a copy in which some registers have a second name: `also_named(key="old")`."""
        named = Layout()
        vars(named).update(vars(self))
        vars(named).update({second: self[first] for second, first in second_names.items()})
        return named

    def tokens(self, *shape: int, **values: ArrayLike) -> np.ndarray:
        """Return tokens [*shape, p] that are zero but for the named registers."""
        tokens = np.zeros((*shape, self.width))
        for name, value in values.items():
            self[name].read(tokens)[...] = value
        return tokens

    def widened(self, tokens: np.ndarray) -> np.ndarray:
        """Pad tokens with zeros to [n, p], if they lack a model's own scratch registers."""
        missing = self.width - tokens.shape[1]
        return np.pad(tokens, ((0, 0), (0, missing))) if missing else tokens

    def starts_with(self, other: Layout) -> bool:
        """Return whether the other layout's registers come first here, in order and as wide."""
        return list(self.widths.items())[: len(other.widths)] == list(other.widths.items())
