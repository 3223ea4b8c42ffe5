"""`explain` for a language model: what each head reads, and how many steps need it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from innersearch.language.format import LEVELS
from innersearch.language.tracer import QUERIES, LanguageTracer
from innersearch.models.context import Context
from innersearch.models.readings import Shares, shares
from innersearch.models.survey import Survey, trees_to_explain
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.trees.rare_stops import with_rare_stops
from innersearch.trees.sampling import random_trees
from innersearch.trees.search import Search
from innersearch.trees.tree import DUMMY, Tree

if TYPE_CHECKING:
    from innersearch.language.model import LanguageModel

# The trees that it draws itself
TREES = 24
NODES = 12


def explain(model: "LanguageModel", trees: list[Tree] | None) -> pd.DataFrame:
    """Follow the teacher's walk on each tree, and measure every head at every step."""
    trees = _usual_trees(model.format.search.rule) if trees is None else trees_to_explain(trees)
    survey = Survey(model.network.heads, QUERIES)
    for tree in progress(trees, "explain"):
        _measure(survey, model, tree)
    return survey.table()


def _usual_trees(search: Search | None) -> list[Tree]:
    """Return random trees on which the search takes many steps."""
    trees = random_trees(TREES, NODES, levels=LEVELS)
    rng = stream(0, "explain")
    return [with_rare_stops(tree, search, rng) for tree in trees] if search else trees


def _measure(survey: Survey, model: "LanguageModel", tree: Tree) -> None:
    """Add every step of the teacher's walk on one tree to the survey."""
    tokens, first = model.format.teacher_forced(tree, model.dictionary)
    pieces = np.split(tokens, range(first, len(tokens)))  # the prompt with <go>, then each step
    tracer: LanguageTracer = model._tracer(None)
    for piece in pieces:
        tracer.append(piece)
    wanted = [*model.format.search.walk(tree), DUMMY]
    kinds, heads = tracer.kinds(wanted), model.network.heads

    trace = tracer.trace()
    is_right = np.equal(tracer.choices(trace), wanted)
    for head in heads:
        is_right_without = np.equal(tracer.choices(tracer.trace(also_silenced=head)), wanted)
        for step in np.flatnonzero(is_right & ~is_right_without).tolist():
            survey.count_broken_step(head, kinds[step])

    attention = np.stack([trace.attention(head) for head in heads], axis=1)  # [step, head, source]
    context = Context(model.format, model.dictionary)
    for step, piece in enumerate(pieces):
        context.read(piece)
        on_edges, on_blanks = attention[step, :, :-1], attention[step, :, -1]
        on_tokens = np.pad(on_edges, ((0, 0), (0, step + 1)))  # no step is ever read
        found = shares(context, len(context) - 1, on_tokens)
        survey.count_step()
        for head, row, blanks in zip(heads, found.attention, on_blanks, strict=True):
            survey.add_attention(head, kinds[step], Shares(row, found.even), blanks)
