"""The blocks of a tied model's weights that stay zero when it learns Problem III.

Without them, thoughts and a candidate's place in the order leak into the scores, and a model then
enters the wrong sibling now and then. So each register belongs to one of three lanes.

- The steering lane is the only one that the scores and the early FFNs see.
- The late lane holds the next proposal and the phase, which only the last FFN needs.
- The carried lane holds the thoughts. The last layer moves them, and they decide nothing.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from innersearch.networks.tied import TiedConfig, TiedNetwork
from innersearch.tokens.generated import GeneratedFormat

# The lanes
STEERING = 0
LATE = 1
CARRIED = 2

LATE_SCRATCH = 2  # scratch scalars in the late lane
# The sizes of an FFN
STEERING_GATES = 12
CARRYING_GATES = 6
HIDDEN = 32


class Lanes:
    """The lane of each register of a token, and the zeros in the weights that keep lanes apart."""

    def __init__(self, tokens: GeneratedFormat):
        vectors = []
        scalars = []
        for name, width in tokens.registers().items():
            lane = LATE if name in ("proposed_child", "proposed_reward") else STEERING
            if name in tokens.carried:
                vectors.append(CARRIED)
            elif name == "phase":
                scalars += [STEERING] + [LATE] * (width - 1)  # the first marks a selected record
            elif width == tokens.dimension:
                vectors.append(lane)
            else:
                scalars.append(lane)
        self._vectors = torch.tensor(vectors)
        self._token_scalars = torch.tensor(scalars)

    def fitted(self, config: TiedConfig) -> TiedConfig:
        """Return the config with the sizes that the lanes need. It has no scratch vectors."""
        gates = STEERING_GATES + CARRYING_GATES
        return replace(config, vectors=len(self._vectors), gates=gates, hidden=HIDDEN)

    @torch.no_grad()
    def separate(self, model: TiedNetwork) -> None:
        """Zero the entries between lanes in new random weights, and rescale the scores."""
        for lane in (STEERING, LATE, CARRIED):
            (places,) = torch.where(self._vectors == lane)
            block = nn.init.orthogonal_(torch.empty(len(places), len(places)))
            model.vectors_in.weight[places[:, None], places] = block
        for weight, is_free in self._free_entries(model):
            weight.mul_(is_free)
        steering_share = float((self._vectors == STEERING).float().mean())
        for layer in model.layers:
            layer.vector_score.div_(math.sqrt(steering_share))  # as large as without the zeros

    def keep_apart(self, model: TiedNetwork) -> None:
        """Mask the model's gradients, so that training leaves the zeros between lanes alone.

        Muon's orthogonalisation keeps them too, since the free entries form blocks.
        """
        for weight, is_free in self._free_entries(model):
            weight.register_hook(is_free.to(weight.device).mul)

    def _free_entries(self, model: TiedNetwork) -> list[tuple[Tensor, Tensor]]:
        """Return each restricted weight, with a mask of its entries that may differ from zero."""
        config = model.config
        vectors = self._vectors
        steering_scratch = config.scalars - len(self._token_scalars) - LATE_SCRATCH
        scratch = torch.tensor([STEERING] * steering_scratch + [LATE] * LATE_SCRATCH)
        scalars = torch.cat([self._token_scalars, scratch])
        steers = vectors == STEERING
        carries = vectors == CARRIED
        scalar_steers = scalars == STEERING
        gate_carries = torch.arange(config.gates) >= STEERING_GATES
        among_steering = steers[:, None] & steers
        among_steering_scalars = scalar_steers[:, None] & scalar_steers

        free = [
            (model.vectors_in.weight, vectors[:, None] == vectors),
            (model.scalars_in.weight, scalars[:, None] == self._token_scalars),
            (model.vectors_out.weight, carries[:, None] == carries),
        ]
        *early_ffns, last_ffn = model.ffns
        seen = torch.cat([scalar_steers, torch.ones(config.pooled, dtype=torch.bool)])
        for ffn in early_ffns:
            free += [
                (ffn.pool.weight, steers),
                (ffn.up.weight, seen),
                (ffn.down.weight, scalar_steers[:, None]),
                (ffn.switch.weight, torch.cat([seen, torch.ones(config.hidden, dtype=torch.bool)])),
                (ffn.read.weight, ~gate_carries[:, None] & steers),
                (ffn.write.weight, steers[:, None] & ~gate_carries),
            ]
        free += [
            (last_ffn.pool.weight, ~carries),
            (last_ffn.read.weight, gate_carries[:, None] == carries),
            (last_ffn.write.weight, carries[:, None] == gate_carries),
        ]
        for layer in model.layers:
            moved = among_steering
            if layer is model.layers[-1]:
                moved = among_steering | (carries[:, None] & carries)
            free += [
                (layer.vector_score, among_steering),
                (layer.scalar_score, among_steering_scalars),
                (layer.vector_value, moved),
                (layer.scalar_value, among_steering_scalars),
            ]
        return free
