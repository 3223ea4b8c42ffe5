"""The teacher's walks as tensors, and the losses and the score of predictions on them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from innersearch.networks.network import Network
from innersearch.tokens.format import TokenFormat
from innersearch.trees.dictionaries import Dictionary

UNSCORED = -100  # in place of a symbol that a step does not have
WALKS_AT_ONCE = 64
LENGTH_GROUPS = 3
# These two make a symbol of its natural size a confident answer.
LOGIT_SCALE = 4
SIGN_SCALE = 2
# The weight of the thoughts in the loss. A larger one bends the heads towards the thoughts before
# they can search.
CARRIED_WEIGHT = 0.02


class Chosen(NamedTuple):
    """The walk and the step of some predictions, for a model that takes a forward pass for each."""

    walks: Tensor
    steps: Tensor


class Trajectories:
    """Walks of any problem, with memories and dictionaries of one size. Short ones are padded.

    Prediction `i` is made from the first `first + i` tokens, and is for the teacher's step
    `i + 1`. With `stop`, one more prediction follows the last step, and it should end the search.
    """

    def __init__(
        self,
        problem: TokenFormat,
        instances: Sequence[Any],
        dictionaries: Dictionary | Sequence[Dictionary],
        stop: bool = False,
    ):
        if isinstance(dictionaries, Dictionary):
            dictionaries = [dictionaries] * len(instances)
        if stop and not problem.stop_symbols():
            raise ValueError(f"a model for {problem.name} search cannot stop by itself")
        self.problem = problem
        self.instances = instances
        self.dictionaries = dictionaries
        self.stop = stop
        self.steps = [list(problem.teacher(instance))[1:] for instance in instances]

        sequences, firsts = zip(*map(problem.teacher_forced, instances, dictionaries), strict=True)
        if len(set(firsts)) > 1:
            raise ValueError("the memories differ in length")
        self.first: int = firsts[0]
        self.tokens = _padded([each if stop else each[:-1] for each in sequences])  # [walk, n, p]

    def __len__(self) -> int:
        return len(self.instances)

    @cached_property
    def targets(self) -> Tensor:
        """The teacher's next token at each step, [walk, step, p]. The stop has no token."""
        width = self.problem.layout.width
        tokens = [
            np.reshape([self.problem.encode(step, dictionary) for step in steps], (-1, width))
            for steps, dictionary in zip(self.steps, self.dictionaries, strict=True)
        ]
        # An extra walk of one step keeps that axis from being empty if no real walk has a step.
        return _padded([*tokens, np.zeros((1, width))])[:-1]

    @torch.no_grad()
    def predict(self, model: Network) -> Tensor:
        """Return the model's output after each prefix of the teacher's tokens, [walk, step, p]."""
        parts = self.tokens.split(WALKS_AT_ONCE)
        return torch.cat([model.every_step(tokens, self.first) for tokens in parts])

    def squared_error(self, predicted: Tensor, targets: Tensor) -> Tensor:
        """Return each token's mean squared error, with the embeddings' coordinates scaled to ±1."""
        scale = self._scale_to_signs.to(targets.device)
        return ((predicted - targets) * scale).square().mean(dim=-1)

    def token_losses(self, predicted: Tensor, chosen: Chosen) -> Tensor:
        """Return the training loss of each chosen prediction. `predicted` is [prefix, p].

        A symbol has a cross-entropy, and a logistic loss on the sign of each coordinate, since
        right signs give the right symbol in every dictionary. The rest has its squared error.
        """
        labels = self._labels[chosen].to(predicted.device)  # [prefix, register]
        vectors = self._vectors[chosen.walks].to(predicted.device)  # [prefix, symbol, d]
        written = self._symbolic_blocks(predicted)  # [prefix, register, d]
        logits = LOGIT_SCALE * vectors @ written.mT  # [prefix, symbol, register]
        on_symbols = functional.cross_entropy(
            logits, labels, ignore_index=UNSCORED, reduction="none"
        )

        prefixes = torch.arange(len(labels))[:, None]
        wanted = vectors[prefixes, labels.clamp(min=0)]  # [prefix, register, d]
        agreement = written * wanted * written.shape[-1]  # 1 for a symbol of its natural size
        on_signs = functional.softplus(-SIGN_SCALE * agreement).mean(dim=-1) * (labels >= 0)

        carried = self.problem.carried
        rest = [
            name for name in self.problem.layout.widths if name not in (*self._symbolic, *carried)
        ]
        losses = (on_symbols + on_signs).mean(dim=1) + self.squares(predicted, chosen, rest)
        if carried:
            losses = losses + CARRIED_WEIGHT * self.squares(predicted, chosen, carried)
        return losses

    def margins(self, predicted: Tensor) -> np.ndarray:
        """Return each walk's least lead of a teacher's symbol over any other in the dictionary."""
        least = []
        for written, labels, dictionary in zip(
            self._symbolic_blocks(predicted).numpy(),
            self._labels.numpy(),
            self.dictionaries,
            strict=True,
        ):
            scored = labels != UNSCORED
            logits = written[scored] @ dictionary.vectors.T  # [scored label, symbol]
            wanted = np.arange(len(logits)), labels[scored]
            right = logits[wanted]
            logits[wanted] = -np.inf
            leads = right - logits.max(axis=1)
            least.append(leads.min(initial=np.inf))
        return np.array(least)

    def squares(
        self,
        predicted: Tensor,
        chosen: Chosen,
        registers: Sequence[str] = (),
        precision: torch.dtype = torch.float32,
    ) -> Tensor:
        """Return the paper's loss ‖prediction - target‖² / 2 for each chosen prediction.

        It covers the named registers, or else the whole token. It is 0 for a stop.
        """
        layout = self.problem.layout
        ones = dict.fromkeys(registers or layout.widths, 1)
        counted = torch.tensor(layout.tokens(**ones), dtype=precision)  # [p]: 1 where it counts
        has_token = chosen.steps < self._lengths[chosen.walks]
        targets = self.targets[chosen.walks, chosen.steps.where(has_token, 0)]
        errors = (predicted - targets.to(predicted.device)).to(precision).square()
        return errors @ counted.to(errors.device) * has_token.to(errors.device) / 2

    def choose(self, count: int, part: int, rng: np.random.Generator) -> Chosen:
        """Draw `count` predictions whose prefixes are of similar length, so little is padding.

        They come from one of the `LENGTH_GROUPS`, which take turns as `part` counts up.
        """
        group = self._by_length[part % len(self._by_length)]
        return Chosen(*group[rng.integers(len(group), size=count)].T)

    @property
    def all_predictions(self) -> Chosen:
        """The walk and the step of every prediction."""
        return Chosen(*torch.cat(self._by_length).T)

    @property
    def predictions(self) -> Tensor:
        """The number of predictions in each walk, the stop included."""
        return self._lengths + self.stop

    def decode(self, predicted: Tensor) -> list[list[Any]]:
        """Return, for each walk, the legal steps that are nearest to the predictions."""
        return [
            [self.problem.decode(token, dictionary) for token in tokens]
            for tokens, dictionary in zip(predicted.numpy(), self.dictionaries, strict=True)
        ]

    def correct(self, predicted: Tensor) -> np.ndarray:
        """Return whether each prediction is right, [walk, step], with True past a walk's end.

        A row is all true just if the closed loop through section 5's projector is exact.
        """
        right = np.ones(predicted.shape[:2], dtype=bool)
        for walk, decoded in enumerate(self.decode(predicted)):
            steps = self.steps[walk]
            right[walk, : len(steps)] = [decoded[i] == step for i, step in enumerate(steps)]
            if self.stop:
                last = decoded[len(steps)]
                right[walk, len(steps)] = self.problem.is_stop(self.instances[walk], last)
        return right

    def _symbolic_blocks(self, tokens: Tensor) -> Tensor:
        """Return the tokens' registers that hold a symbol, [..., symbolic register, d]."""
        places = [self.problem.layout[name].place for name in self._symbolic]
        return torch.stack([tokens[..., place] for place in places], dim=-2)

    @cached_property
    def _lengths(self) -> Tensor:
        return torch.tensor([len(steps) for steps in self.steps])

    @cached_property
    def _by_length(self) -> list[Tensor]:
        """The walk and the step of every prediction, sorted by step, in groups of equal size."""
        counts = self.predictions
        exists = torch.arange(int(counts.max()))[:, None] < counts  # [step, walk]
        pairs = exists.nonzero().flip(1)  # [prediction, 2]: its walk and its step
        return list(pairs.tensor_split(min(LENGTH_GROUPS, len(pairs))))

    @cached_property
    def _symbols(self) -> list[list[dict[str, int]]]:
        stop = [self.problem.stop_symbols()] if self.stop else []
        return [[*map(self.problem.symbols, steps), *stop] for steps in self.steps]

    @cached_property
    def _symbolic(self) -> list[str]:
        """The registers that hold a symbol."""
        used = {name for steps in self._symbols for symbols in steps for name in symbols}
        return [name for name in self.problem.layout.registers if name in used]

    @cached_property
    def _labels(self) -> Tensor:
        """The teacher's symbols, [walk, step, symbolic register], or `UNSCORED` for none."""
        labels = np.full((len(self), max(map(len, self._symbols)), len(self._symbolic)), UNSCORED)
        for walk, steps in enumerate(self._symbols):
            for step, symbols in enumerate(steps):
                labels[walk, step] = [symbols.get(name, UNSCORED) for name in self._symbolic]
        return torch.tensor(labels)

    @cached_property
    def _vectors(self) -> Tensor:
        stacked = np.stack([dictionary.vectors for dictionary in self.dictionaries])
        return torch.tensor(stacked, dtype=torch.float32)

    @cached_property
    def _scale_to_signs(self) -> Tensor:
        """The square root of the width of each coordinate's register, [p]."""
        widths = list(self.problem.layout.widths.values())
        return torch.tensor(np.repeat(widths, widths)).sqrt()


def _padded(arrays: Sequence[np.ndarray]) -> Tensor:
    tensors = [torch.tensor(array, dtype=torch.float32) for array in arrays]
    return pad_sequence(tensors, batch_first=True)
