"""Problem II's tokens for other searches. Each state is a node of the walk, with its parent."""

from collections.abc import Iterator

from innersearch.problems.formats.dfs import DfsFormat, State
from innersearch.search.teachers import Teacher, best_first_walk, checked_walk
from innersearch.search.trees import Tree

CUSTOM = "custom"


class BestFirstFormat(DfsFormat):
    name = "best-first"
    compares_all_nodes = True

    def teacher(self, instance: Tree) -> Iterator[State]:
        walk = best_first_walk(instance.root, instance.children, instance.reward)
        return (State(instance.parent(node), node) for node in walk)


def format_taught_by(walk: Teacher) -> type[DfsFormat]:
    class CustomFormat(DfsFormat):
        name = CUSTOM

        def teacher(self, instance: Tree) -> Iterator[State]:
            return (State(instance.parent(node), node) for node in checked_walk(walk, instance))

    return CustomFormat
