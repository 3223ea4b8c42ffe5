"""When the trainer gives up, starts again and stops. A script stands in for the rounds."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from innersearch.plumbing.files import Checkpoint
from innersearch.tokens.problems import problem_named
from innersearch.training.journal import Journal
from innersearch.training.pools import Pools
from innersearch.training.rounds import POLISH, Hyperparameters, Round
from innersearch.training.tied_rounds import TiedRounds
from innersearch.training.trainer import Trainer
from innersearch.training.trees import TrainingTrees

PROBLEM = replace(problem_named("dfs"), patience=2, polish_steps=500)


class Scripted(TiedRounds):
    """Each round gets the next share, and writes its first step into the model."""

    def __init__(self, *shares, dead_ends=(), unproved=(), open_cases=()):
        """`dead_ends` and `unproved` name rounds by their first steps."""
        super().__init__(TrainingTrees(PROBLEM), 0, Hyperparameters())
        vars(self).update(shares=list(shares), given=[], dead_ends=dead_ends, unproved=unproved)
        vars(self).update(open_cases=list(open_cases))

    def is_dead_end(self, model):
        return mark(model) in self.dead_ends

    def accepts(self, model):
        return mark(model) not in self.unproved

    def round(self, model, phase, steps, before_step):
        self.given.append(mark(model))
        model = deepcopy(model)
        model.vectors_out.weight.data[0, 0] = steps.start
        open_cases = self.open_cases.pop(0) if self.open_cases else 0
        return Round(model, [1.0] * len(steps), self.shares.pop(0), open_cases)


def mark(model):
    return model.vectors_out.weight[0, 0].item()


def test_a_stuck_attempt_is_dropped_and_counted():
    rounds = Scripted(0, 0.1, 0.9, 1)
    model, training = Trainer(rounds, steps=9000).run()
    assert (training.converged, training.attempts) == (True, 2)
    assert (training.steps, training.lost_steps) == (3 * 200 + 500, 2 * 200)
    assert rounds.given[2] not in (rounds.given[0], 200)  # new random weights
    assert mark(model) == 3 * 200
    assert list(training.losses["phase"].unique()) == ["find", "polish"]


def test_the_best_model_is_kept_when_the_budget_ends():
    rounds = Scripted(0.9, 0.8, 0.3, 0.6)
    model, training = Trainer(rounds, steps=1700).run()
    assert (training.converged, training.steps, training.validation) == (False, 1700, 0.8)
    assert mark(model) == 200
    assert rounds.given[2:] == [200, 200]  # the round that did harm was taken back


def test_the_proof_decides_when_to_go_on_to_start_again_and_to_stop():
    # Attempt 1 ends as soon as it has found the search, and attempt 2 in its second polishing.
    rounds = Scripted(1, 1, 0.9, 1, 1, 0.98, dead_ends=[0, 900])
    model, training = Trainer(rounds, steps=9000).run()
    assert (training.converged, training.attempts, training.validation) == (True, 3, 0.98)
    assert mark(model) == training.steps - 500 == 1600
    assert not Trainer(Scripted(1, 1, unproved=[200]), steps=700).run()[1].converged
    impatient = Scripted(1, 1, 1, 1, unproved=[200])
    assert Trainer(impatient, steps=9000).run()[1].attempts == 2
    hopeless = Scripted(*[1] * 9, dead_ends=range(800))
    assert Trainer(hopeless, steps=800).run()[1].converged is False


def test_polishing_goes_on_from_the_model_nearest_to_a_proof_for_as_long_as_it_comes_nearer():
    rounds = Scripted(*[1] * 6, open_cases=[0, 30, 40, 20, 25, 0])
    _, training = Trainer(rounds, steps=9000).run()
    assert (training.converged, training.attempts) == (True, 1)
    assert rounds.given[2:] == [200, 200, 1200, 1200]
    stuck = Scripted(*[1] * 6, open_cases=[0, 30, 30, 40, 0, 0])
    assert Trainer(stuck, steps=9000).run()[1].attempts == 2


def test_a_resumed_run_trains_no_round_twice(tmp_path):
    checkpoint = Checkpoint(tmp_path / "checkpoint", "job", tmp_path / "draft")
    whole, training = Trainer(Scripted(0, 0.9, 0.9, 1), steps=9000).run()
    with pytest.raises(IndexError):  # the script ends, as a machine might
        Trainer(Scripted(0, 0.9), steps=9000, journal=Journal(checkpoint)).run()
    resumed = Trainer(Scripted(0.9, 1), steps=9000, journal=Journal(checkpoint)).run()
    assert resumed[1] == training
    torch.testing.assert_close(resumed[0].state_dict(), whole.state_dict(), rtol=0, atol=0)
    assert Journal(checkpoint._replace(job="another")).recall(0, whole, "cpu") is None


def test_training_trees_stay_small_and_the_hardest_live_on():
    pools = Pools(TrainingTrees(PROBLEM), [POLISH.sizes[-1]], np.random.default_rng(0), hard=True)
    pool = pools.any()
    assert max(len(tree) for tree, _ in pool.cases) <= 16
    chosen = pool.choose(np.random.default_rng(0))
    pool.note(chosen, 100.0 * (chosen.walks == chosen.walks[0]))
    pool.batches = 1000
    hardest, renewed = pool.cases[chosen.walks[0]], pools.any()
    assert renewed is not pool
    assert renewed.cases[0][1] is hardest[1]
