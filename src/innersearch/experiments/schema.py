"""The sections of config.yaml. None imports torch, so that a dry run stays quick."""

from typing import Any

from innersearch.experiments.benchmarks.settings import Benchmarks
from innersearch.experiments.claims.settings import Claims
from innersearch.experiments.discovery.settings import Discovery
from innersearch.experiments.game24.settings import Game24
from innersearch.experiments.generalisation.settings import Generalisation
from innersearch.experiments.section import Cost, Section
from innersearch.experiments.sensitivity.settings import Sensitivity
from innersearch.experiments.separation.settings import Separation
from innersearch.experiments.sweep.settings import Sweep
from innersearch.experiments.train.settings import Train


class Settings(Section):
    """Everything that a variant can override."""

    sweep: Sweep = Sweep()
    train: Train = Train()
    separation: Separation = Separation()
    claims: Claims = Claims()
    benchmarks: Benchmarks = Benchmarks()
    game24: Game24 = Game24()
    generalisation: Generalisation = Generalisation()
    discovery: Discovery = Discovery()
    sensitivity: Sensitivity = Sensitivity()

    def costs(self, n_train: int) -> dict[str, Cost]:
        """Return the estimated cost of each rule that can be expensive.

        `n_train` is the number of trees of a training job.
        """
        return {
            **self.sweep.costs(),
            **self.train.costs(n_train),
            **self.separation.costs(),
            **self.claims.costs(),
            **self.benchmarks.costs(),
            **self.generalisation.costs(),
            **self.discovery.costs(),
        }

    def stated_by_the_paper(self) -> dict[str, Any]:
        """Return the values that the paper states, by `section.name`."""
        return {
            f"{title}.{name}": type(section).model_fields[name].default
            for title, section in self
            for name in section.from_the_paper
        }
