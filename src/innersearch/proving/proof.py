"""What became of an attempt at a proof, for any kind of model."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd


class Finding(NamedTuple):
    """What a head reads, with its lead; or what a register gets, with its least coordinate."""

    case: str
    part: str
    what: str
    margin: float
    needed: float

    @property
    def holds(self) -> bool:
        return bool(self.margin > self.needed)


class Reach(NamedTuple):
    """How far a proof that holds can be stretched, in one direction at a time."""

    most_nodes: int
    least_gap: float
    most_children: int


@dataclass(frozen=True, repr=False, eq=False)
class Proof:
    """The result of `prove`. It is true just if the proof holds."""

    holds: bool
    statement: str  # the theorem if it holds, and otherwise only "Not proved."
    cases: pd.DataFrame  # up to the first that fails
    reason: str | None = None
    digest: str | None = None  # the SHA-256 of the weights
    reads: pd.DataFrame | None = None  # of a proved language model: what each head can read

    def __repr__(self) -> str:
        return f"<Proved. {self.statement}>" if self.holds else f"<Not proved. {self.reason}>"

    def __bool__(self) -> bool:
        return self.holds


def reads_for_json(proof: Proof) -> list[dict[str, Any]] | None:
    """Return the rows of a proof's `reads` as plain data, or None if it has none."""
    return None if proof.reads is None else json.loads(proof.reads.to_json(orient="records"))


def not_proved(reason: str, found: list[Finding], digest: str | None) -> Proof:
    """Return a result that states no theorem, so that nobody can quote one from it."""
    cases = pd.DataFrame(found, columns=list(Finding._fields))
    return Proof(False, "Not proved.", cases, reason, digest)


def uncovered(why: str, digest: str | None = None) -> Proof:
    """Return the result for a model on which the argument cannot be tried."""
    return not_proved(f"The argument does not cover this model: {why}.", [], digest)
