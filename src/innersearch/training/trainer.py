"""Attempts, each from new random weights, until one passes validation or the budget ends.

An attempt finds the search within seconds or not at all. So it starts on tiny trees, and is given
up early. Its loss says little, and only validation trees judge it.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from innersearch.networks.network import Network
from innersearch.networks.saving import Stretch, Training
from innersearch.training.journal import Journal
from innersearch.training.rounds import FIND, Phase, Round, Rounds

SHORT_ROUND = 200  # steps, to find the search
STRETCH = 100  # steps in a row of the losses, and between two snapshots
PROGRESS, IDLE_ROUNDS = 0.02, 2  # polishing ends after so many rounds that each gain less


class Candidate(NamedTuple):
    validation: float
    attempt: int
    model: Network


class Trainer:
    def __init__(
        self,
        rounds: Rounds,
        steps: int,
        watch: Callable[[int, Network], None] | None = None,
        journal: Journal | None = None,
    ):
        self._rounds = rounds
        self._schedule = rounds.schedule
        self._name = rounds.limits.problem
        self._budget = steps
        self._watch = watch
        self._journal = journal
        self._spent = 0
        self._attempt = 0
        self._stretches: list[Stretch] = []
        self._unfinished: list[Candidate] = []
        self._polished: list[Candidate] = []
        self._passed: Candidate | None = None

    def run(self) -> tuple[Network, Training]:
        while self._left and not self._passed:
            self._attempt += 1
            if found := self._find():
                self._polish(found)
        best = self._passed or _best(self._polished)
        ends = [0] + [stretch.step for stretch in self._stretches]
        is_lost = [stretch.attempt != best.attempt for stretch in self._stretches]
        training = Training(
            converged=bool(self._passed),
            attempts=self._attempt,
            steps=self._spent,
            lost_steps=int(np.diff(ends) @ is_lost),
            validation=best.validation,
            stretches=self._stretches,
        )
        return best.model.cpu(), training

    @property
    def _left(self) -> int:
        return self._budget - self._spent

    def _find(self) -> Candidate | None:
        """A model that mostly walks right or, if the budget leaves no choice, the best so far."""
        reserve = 0 if self._polished else min(self._schedule.polish_steps, self._budget // 2)
        model = self._rounds.new_model(self._attempt)
        for _ in range(self._schedule.patience):
            if self._left <= reserve:
                break
            model, _, validation = self._round(model, FIND, min(SHORT_ROUND, self._left - reserve))
            self._unfinished.append(Candidate(validation, self._attempt, model))
            if validation >= self._schedule.found:
                if self._is_dead_end(model):
                    break
                return self._unfinished[-1]
        return _best(self._unfinished) if self._left <= reserve and not self._polished else None

    def _polish(self, start: Candidate) -> None:
        """A round that makes the model worse is taken back."""
        best, idle_rounds = start._replace(validation=-1), 0
        while idle_rounds < IDLE_ROUNDS:
            steps = min(self._schedule.polish_steps, self._left)
            phase = self._rounds.polishing(best.validation)
            model, _, validation = self._round(best.model, phase, steps)
            latest = Candidate(validation, start.attempt, model)
            self._polished.append(latest)
            has_gained = validation >= best.validation + PROGRESS
            idle_rounds = 0 if has_gained else idle_rounds + 1
            best = _best([best, latest])

            if self._is_dead_end(model):
                return
            if validation >= self._schedule.converged:
                if self._is_accepted(model):
                    self._passed = latest
                if self._passed or not self._rounds.mends_refusals:
                    return
            has_lost_the_search = best.validation < self._schedule.found / 2
            if has_lost_the_search or not self._left:
                return

    def _is_dead_end(self, model: Network) -> bool:
        if is_dead_end := self._rounds.is_dead_end(model):
            self._say("its first layer reads other nodes, which the proof is unlikely to follow")
        return is_dead_end

    def _is_accepted(self, model: Network) -> bool:
        if not (is_accepted := self._rounds.accepts(model)):
            self._say("not proved")
        return is_accepted

    def _say(self, news: str) -> None:
        print(f"{self._name}: attempt {self._attempt}: {news}", file=sys.stderr)

    def _round(self, model: Network, phase: Phase, steps: int) -> Round:
        first, journal = self._spent, self._journal
        done = journal and journal.recall(first, model, self._rounds.hyperparameters.device)
        if not done:
            done = self._rounds.round(model, phase, range(first, first + steps), self._before_step)
            if journal:
                journal.keep(first, done)
        self._spent += steps
        for start in range(0, steps, STRETCH):
            losses = np.nan_to_num(done.losses[start : start + STRETCH])
            step, loss = first + start + len(losses), float(f"{losses.mean():.6g}")
            self._stretches.append(Stretch(step, self._attempt, phase.name, loss))
        print(
            f"{self._name}: attempt {self._attempt}, {phase.name}, step {self._spent:,} of "
            f"at most {self._budget:,}: exact on {done.validation:.0%} of the validation trees",
            file=sys.stderr,
        )
        return done

    def _before_step(self, step: int, model: Network) -> None:
        if self._watch and step % STRETCH == 0:
            self._watch(step, model)


def _best(candidates: list[Candidate]) -> Candidate:
    """Among equals, the latest."""
    return max(reversed(candidates), key=lambda each: each.validation)
