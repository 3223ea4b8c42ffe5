"""The problem that Figure 1's models are trained on, which need not be the paper's."""

SEARCHES_IN_WORDS = {"dfs": "DFS", "greedy": "greedy search"}


def is_the_papers(problem: str, gap: float) -> bool:
    """Return whether the paper's learning curve is for this search and this gap between siblings.

    The paper gives Δ = 1 for Figure 1's left panel, and names no other gap for the right one.
    """
    return problem == "dfs" and gap == 1


def in_words(problem: str, gap: float) -> str:
    """Name a search with its gap, as in "greedy search with Δ = 0.1"."""
    return f"{SEARCHES_IN_WORDS[problem]} with Δ = {gap:.12g}"
