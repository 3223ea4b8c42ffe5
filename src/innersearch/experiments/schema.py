"""The sections of config.yaml. None imports torch, so that a dry run stays quick."""

from innersearch.experiments.benchmarks.settings import Benchmarks
from innersearch.experiments.claims.settings import Claims
from innersearch.experiments.game24.settings import Game24
from innersearch.experiments.generalisation.settings import Generalisation
from innersearch.experiments.section import Section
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

    def costs(self) -> dict[str, tuple[int, float]]:
        size = max(self.claims.sizes) * self.train.nodes * self.train.dimension
        return {"claims.sizes × train's nodes × train.dimension": (size, 2e7)}
