"""Train a stock Llama in the usual way: from random weights, on the completions of a dataset."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from innersearch.benchmark.datasets import Dataset
from innersearch.experiments.generalisation.stock import TRAINING_NAMES, new_llama, tokenizer_for
from innersearch.experiments.schema import Settings
from innersearch.language.rounds import POLISHING_SIZES, TREES_IN_BATCH
from innersearch.language.words import END
from innersearch.plumbing.files import Checkpoint
from innersearch.plumbing.randomness import stream
from innersearch.plumbing.tensor_files import write_tensors
from innersearch.tables.files import write_table
from innersearch.training.loop import Optimisation, prepare, seeded, train

# Our own Llama's training sizes, without the single node, which has too few different trees.
SIZES = POLISHING_SIZES[1:]
MOST_TRAINING_PROMPTS = 10_000  # of each size
VALIDATION_PROMPTS = 64  # of each size
TRIAL_SHARE = 12  # a rate is tried for one in so many steps
WEIGHT_DECAY = 0.05
RECORDED_LOSSES = 24  # each is the mean over its stretch of the training

Texts = dict[int, Tensor]  # by the nodes of their trees: [text, token]


class Outputs(NamedTuple):
    weights: Path
    table: Path  # of the rates
    losses: Path


def stock_llama(seed: int, settings: Settings, outputs: Outputs, checkpoint: Checkpoint) -> None:
    """Try each rate briefly, train with the best, and write the weights and the losses."""
    device = prepare(settings.train.device)
    steps = settings.generalisation.stock_steps
    names = names_for(settings.generalisation.sizes)
    count = min(MOST_TRAINING_PROMPTS, steps)
    training = _texts(seed, "training", count, names, device)
    validation = _texts(seed, "validation", min(VALIDATION_PROMPTS, count), names, device)

    def trained(
        rate: float, steps: int, checkpoint: Checkpoint | None = None
    ) -> tuple[Any, list[float]]:
        with seeded(stream(seed, "generalisation", "stock")):
            llama = new_llama(names).to(device)

        def loss_at(step: int) -> Tensor:
            rng = stream(seed, "generalisation", "batch", step)
            nodes = int(rng.choice(SIZES))
            return _loss(llama, training[nodes][rng.integers(count, size=TREES_IN_BATCH)], nodes)

        # The loop knows the hidden matrices by this name.
        parts = nn.ModuleDict({"blocks": llama.model.layers, "llama": llama})
        how = Optimisation(rate, weight_decay=WEIGHT_DECAY)
        return llama, train(parts, loss_at, steps, how, f"stock Llama at rate {rate:g}", checkpoint)

    def validation_loss(llama: Any) -> float:
        with torch.no_grad():
            losses = [_loss(llama, texts, nodes) for nodes, texts in validation.items()]
        return round(float(torch.stack(losses).mean()), 6)

    trial_steps = max(1, steps // TRIAL_SHARE)
    rows = [
        (trial_steps, rate, validation_loss(trained(rate, trial_steps)[0]))
        for rate in settings.generalisation.stock_rates
    ]
    table = pd.DataFrame(rows, columns=["steps", "rate", "validation_loss"])
    best = float(table.sort_values("validation_loss")["rate"].iloc[0])
    llama, losses = trained(best, steps, checkpoint)
    final = pd.DataFrame([(steps, best, validation_loss(llama))], columns=table.columns)
    write_table(outputs.table, pd.concat([table.assign(run="trial"), final.assign(run="whole")]))
    stretches = np.array_split(losses, min(RECORDED_LOSSES, steps))
    last_steps = np.cumsum([len(stretch) for stretch in stretches])
    means = [round(float(stretch.mean()), 6) for stretch in stretches]
    write_table(outputs.losses, pd.DataFrame({"step": last_steps, "loss": means}))
    tensors = {name: tensor.cpu().numpy() for name, tensor in llama.state_dict().items()}
    write_tensors(outputs.weights, tensors, {"names": str(names), "steps": str(steps)})


def names_for(sizes: list[int]) -> int:
    """Return the number of node names in the vocabulary, which holds those of every prompt."""
    return max(TRAINING_NAMES, *sizes)


def dataset_seed(seed: int, purpose: str) -> int:
    """Return the seed of the dataset for one purpose, such as "training" or "test"."""
    return int(stream(seed, "generalisation", purpose).integers(2**31))


def _texts(seed: int, purpose: str, count: int, names: int, device: torch.device) -> Texts:
    """Return the tokens of `count` prompts of each size with their walks. None is a test tree."""
    dataset = Dataset(
        sizes=SIZES,
        count=count,
        split="train",
        seed=dataset_seed(seed, purpose),
        names=TRAINING_NAMES,
    )
    tokenizer = tokenizer_for(names)
    by_size = defaultdict(list)
    for row in dataset.rows():
        by_size[row["nodes"]].append(tokenizer.encode(row["prompt"] + row["completion"] + END).ids)
    return {nodes: torch.tensor(texts, device=device) for nodes, texts in by_size.items()}


def _loss(llama: Any, texts: Tensor, nodes: int) -> Tensor:
    """Return the cross-entropy on the walk and its end, which are 2 tokens for each node."""
    logits = llama(texts[:, :-1], logits_to_keep=2 * nodes, use_cache=False).logits
    return nn.functional.cross_entropy(logits.mT, texts[:, -2 * nodes :])
