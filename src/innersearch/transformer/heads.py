"""Attention heads, written as their formulas."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

from scipy import sparse

from innersearch.errors import InputError, require
from innersearch.transformer.registers import Linear, Register
from innersearch.transformer.weights import HeadWeights, operator_norm


def match(source: Linear, query: Linear) -> sparse.csr_array:
    """Return the score ⟨source(y), query(x)⟩ as a matrix B. Such scores add and subtract."""
    for side in (source, query):
        require(side, Linear, "each side of match", "a register or a linear function of registers")
    if source.width != query.width:
        raise InputError(f"match needs equal widths, not {source.width} and {query.width}")
    return sparse.csr_array(source.matrix.T @ query.matrix)


@dataclass(frozen=True, eq=False)
class Head:
    """A head before its temperature is chosen."""

    score: sparse.csr_array
    writes: Mapping[Register, Linear]  # what each register receives from the attended source
    margin: float  # γ: the sources that it wants outscore the others by at least this

    def check(self, name: str) -> None:
        """Raise InputError, with the head's name, if its margin, score or writes are malformed."""
        if not isinstance(self.margin, Real) or not 0 < self.margin < math.inf:
            raise InputError(f"head {name!r} needs a positive, finite margin, not {self.margin!r}")
        if not sparse.issparse(self.score):
            raise InputError(f"head {name!r} needs a score that is a sum of calls of `match`")
        if not self.writes:
            raise InputError(f"head {name!r} writes nothing")
        for register, read in self.writes.items():
            if not isinstance(register, Register) or not isinstance(read, Linear):
                raise InputError(f"head {name!r} must write linear functions into registers")
            if register.width != read.width:
                raise InputError(
                    f"head {name!r} writes {read.width} values into a register of {register.width}"
                )

    def temperature_for_tail(self, tail: float, sources: int) -> float:
        """Return the λ at which the unwanted sources hold at most `tail` of the attention."""
        return math.log(sources / tail) / self.margin

    def temperature_for_radius(self, score_radius: float) -> float:
        """Return the λ at which the score matrix has operator norm Λ_B."""
        return score_radius / operator_norm(self.score)

    def weights(self, temperature: float) -> HeadWeights:
        """Return the head's matrices, with its scores multiplied by `temperature`."""
        value = sum(match(register, read) for register, read in self.writes.items())
        return HeadWeights(temperature * self.score, value)
