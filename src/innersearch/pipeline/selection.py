"""The settings that say what to run, and within which limits."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from innersearch.experiments.section import Count, Grid, Positive, Section, Whole

QUOTES = (
    "a name that looks like a number needs quotes, as in '2031_05', "
    "both where the variant is defined and in --config \"use='2031_05'\""
)


def _name(value: Any) -> Any:
    if isinstance(value, int | float):
        raise ValueError(QUOTES)
    return value


class Selection(Section):
    """What to run. A variant cannot override these."""

    use: Grid[Annotated[str, BeforeValidator(_name)]] = ["paper"]
    """The variant or grid, or a list of them."""
    seeds: Grid[Annotated[Whole, Field(ge=0, le=10**18)]] = [0]
    """The seed, or a list of them."""
    max_grid_jobs: Count = 2000
    """A grid that may need more training jobs, one for each cell, seed and size, is refused."""
    max_days: Positive = 14
    """A run that is estimated to take longer is refused."""
    max_memory_gb: Positive | None = None
    """A job that is estimated to need more is refused. The default is this machine's memory."""
