from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Count, Section


class Game24(Section):
    """Greedy search against DFS on the Game of 24."""

    puzzles: Annotated[Count, Field(le=1362)] = 100
    """How many of the solvable hands of four cards are drawn."""
