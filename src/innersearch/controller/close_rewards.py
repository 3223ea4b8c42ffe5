"""The warning that a trained model may not tell two siblings apart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from innersearch.controller.controller import Controller

TESTED_GAP = 1 / 64  # the least Δ / R at which trained weights were measured


def close_rewards(controller: "Controller", gap: float) -> Iterator[str]:
    """Yield a warning if neither our measurements nor a proof from the weights covers this gap."""
    reward_bound = controller.format.reward_bound
    if gap >= TESTED_GAP * reward_bound:
        return
    from innersearch.controller.proof import covers  # the solver is slow to import

    if not covers(controller, gap):
        yield (
            f"siblings may differ by under 1/64 of the reward bound, {reward_bound:g}. "
            "The trained weights may well swap them."
        )
