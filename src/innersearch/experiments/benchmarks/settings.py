from typing import Annotated

from pydantic import Field

from innersearch.experiments.section import Cost, Grid, Section, Whole


class Benchmarks(Section):
    """The sizes of the 4-ary trees that each evaluator is timed on."""

    dense: Grid[Annotated[Whole, Field(ge=2, le=1365)]] = [21, 43, 85, 171]
    """The literal evaluation of all prefixes. Its time at 85 nodes is the unit."""
    prefixes: Grid[Annotated[Whole, Field(ge=2, le=21_845)]] = [21, 85, 171, 341]
    """The engine on all prefixes of the paper's DFS controller."""
    closed_loop: Grid[Annotated[Whole, Field(ge=2, le=21_845)]] = [85, 341, 1365, 5461]
    """The engine on that controller in closed loop."""
    causal: Grid[Annotated[Whole, Field(ge=2, le=65_534)]] = [85, 341, 1365, 5461, 21_845]
    """The causal DFS controller in closed loop."""
    trained: Grid[Annotated[Whole, Field(ge=2, le=2046)]] = [85, 341, 1024]
    """The stored model that was trained on Problem II, in closed loop."""
    explore: Grid[Annotated[Whole, Field(ge=2, le=20_000)]] = [500, 1000, 2000, 4000]
    """`explore` on such a tree."""
    peers: Grid[Annotated[Whole, Field(ge=2, le=2046)]] = [85, 341]
    """The causal controller beside its compiled Llama, in transformers and in llama.cpp."""
    radius: Grid[Annotated[Whole, Field(ge=2, le=5461)]] = [5, 21, 85, 341, 1365]
    """The search for the smallest exact Λ_B."""
    repeats: Annotated[Whole, Field(ge=1, le=10_000)] = 100
    """The training steps that are timed, and the trees that `evaluate` is timed on."""

    def costs(self) -> dict[str, Cost]:
        dense = sum(5e-4 * nodes**2 + 1.3e-6 * nodes**3 for nodes in self.dense)
        engine = sum(
            5 + 3e-7 * nodes**2 for nodes in (*self.prefixes, *self.closed_loop, *self.causal)
        )
        trained = sum(10 + 3e-5 * nodes**2 for nodes in self.trained)
        engine += sum(5 + 2e-6 * nodes**2 for nodes in self.explore)
        peers = sum(20 + 1e-4 * nodes**2 for nodes in self.peers)
        memory = 3e8 + 3e4 * max(self.dense) ** 2
        return {
            "timings_table": Cost(
                dense + engine + trained, memory, "the sizes in benchmarks.dense"
            ),
            "peers_table": Cost(peers, 1e9, "the sizes in benchmarks.peers"),
        }
