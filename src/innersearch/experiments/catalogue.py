"""The tables of every stage, for `diff` and the summaries."""

from innersearch.experiments.claims import tables as claims
from innersearch.experiments.discovery import tables as discovery
from innersearch.experiments.game24 import tables as game24
from innersearch.experiments.generalisation import tables as generalisation
from innersearch.experiments.heads import tables as heads
from innersearch.experiments.separation import tables as separation
from innersearch.experiments.summary import tables as summary
from innersearch.experiments.sweep import tables as sweep
from innersearch.experiments.train import tables as train

TABLES = {
    **sweep.TABLES,
    **train.TABLES,
    **separation.TABLES,
    **summary.TABLES,
    **claims.TABLES,
    **heads.TABLES,
    **game24.TABLES,
    **generalisation.TABLES,
    **discovery.TABLES,
}
