"""The trainer, which makes attempts until one passes validation or the budget ends.

Each attempt starts from new random weights, and finds the search within seconds or not at all. So
it starts on tiny trees, and is given up early. Its loss says little, and only validation trees
judge it.
"""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from innersearch.networks.network import Network
from innersearch.networks.saving import Stretch, Training, validation_in_words
from innersearch.training.journal import Journal
from innersearch.training.rounds import FIND, Phase, Round, Rounds

SHORT_ROUND = 200  # steps in a round that tries to find the search
STRETCH = 100  # steps that one recorded loss averages, and steps between two calls of `watch`
PROGRESS = 0.02  # a round of polishing is idle if its validation gains less than this


class Candidate(NamedTuple):
    """A model after some round, with its share of exact validation walks and its attempt."""

    validation: float
    attempt: int
    model: Network
    unproved: float = 0  # the cases of a proof that fail, if the training works towards one
    earned: float = 0  # the mean return of the validation walks, if it learns from reward

    def gains_on(self, other: "Candidate") -> bool:
        """Return whether it is enough of an improvement for the polishing to go on."""
        if self.unproved != other.unproved:
            return self.unproved < other.unproved
        return self.validation >= other.validation + PROGRESS


class Trainer:
    """Runs attempts within a budget of `steps`. Each first finds the search, and then polishes.

    `watch` is called with the step and the model every `STRETCH` steps. With a `journal`, an
    interrupted run resumes after its last whole round.
    """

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
        """Return the model that passed, or else the best polished one, and the training record."""
        while self._left and not self._passed:
            self._attempt += 1
            if found := self._find():
                self._polish(found)
        best = self._passed or _best(self._polished)
        stretch_lengths = np.diff([0] + [stretch.step for stretch in self._stretches])
        is_lost = [stretch.attempt != best.attempt for stretch in self._stretches]
        training = Training(
            converged=bool(self._passed),
            attempts=self._attempt,
            steps=self._spent,
            lost_steps=int(stretch_lengths @ is_lost),
            validation=best.validation,
            stretches=self._stretches,
            from_reward=self._rounds.from_reward,
        )
        return best.model.cpu(), training

    @property
    def _left(self) -> int:
        """The steps that remain of the budget."""
        return self._budget - self._spent

    def _find(self) -> Candidate | None:
        """Train new weights in short rounds, and return the model once it mostly walks right.

        Return None if the attempt is given up. If nothing has been polished yet and the budget
        allows no further attempt, return the best model of all attempts instead.
        """
        # Steps are held back so that at least one model gets polished.
        reserve = 0 if self._polished else min(self._schedule.polish_steps, self._budget // 2)
        model = self._rounds.new_model(self._attempt)
        for _ in range(self._schedule.patience):
            if self._left <= reserve:
                break
            steps = min(SHORT_ROUND, self._left - reserve)
            model, _, validation, _, earned = self._round(model, FIND, steps)
            self._unfinished.append(Candidate(validation, self._attempt, model, earned=earned))
            if validation >= self._schedule.found:
                if self._is_dead_end(model):
                    break
                return self._unfinished[-1]
        is_last_chance = self._left <= reserve and not self._polished
        return _best(self._unfinished) if is_last_chance else None

    def _polish(self, start: Candidate) -> None:
        """Train a model further until it passes, stops improving or uses up the budget.

        Each round starts from the best model so far, so a round that does harm is taken back.
        """
        best = start._replace(unproved=math.inf)  # so that the first round always counts as a gain
        idle_rounds = 0
        while idle_rounds < self._schedule.idle_rounds:
            steps = min(self._schedule.polish_steps, self._left)
            phase = self._rounds.polishing()
            model, _, validation, unproved, earned = self._round(best.model, phase, steps)
            latest = Candidate(validation, start.attempt, model, unproved, earned)
            self._polished.append(latest)
            idle_rounds = 0 if latest.gains_on(best) else idle_rounds + 1
            best = _best([best, latest])

            if self._is_dead_end(model):
                return
            if validation >= self._schedule.converged and not unproved:
                if self._is_accepted(model):
                    self._passed = latest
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
        """Train one round, or recall it from the journal. Record its losses and report it."""
        first = self._spent
        journal = self._journal
        done = journal and journal.recall(first, model, self._rounds.hyperparameters.device)
        if not done:
            done = self._rounds.round(model, phase, range(first, first + steps), self._before_step)
            if journal:
                journal.keep(first, done)
        self._spent += steps
        for start in range(0, steps, STRETCH):
            losses = np.nan_to_num(done.losses[start : start + STRETCH])
            last_step = first + start + len(losses)
            mean_loss = float(f"{losses.mean():.6g}")
            self._stretches.append(Stretch(last_step, self._attempt, phase.name, mean_loss))
        validation = validation_in_words(done.validation, self._rounds.from_reward)
        unproved = f"; {done.unproved:,} situations are not proved yet" if done.unproved else ""
        print(
            f"{self._name}: attempt {self._attempt}, {phase.name}, step {self._spent:,} of "
            f"at most {self._budget:,}: {validation}{unproved}",
            file=sys.stderr,
        )
        return done

    def _before_step(self, step: int, model: Network) -> None:
        if self._watch and step % STRETCH == 0:
            self._watch(step, model)


def _best(candidates: list[Candidate]) -> Candidate:
    """Return the candidate nearest to a proof, or else that of highest validation.

    Among equals, the one that earned most wins, and then the latest.
    """
    return max(
        reversed(candidates), key=lambda each: (-each.unproved, each.validation, each.earned)
    )
