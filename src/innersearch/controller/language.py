"""A trained language model as something that walks, and what its heads read."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, cast

import numpy as np
import pandas as pd
import torch

from innersearch.controller.context import Context
from innersearch.controller.explain import COLUMNS, MOST_NODES, NOTHING, Explanation
from innersearch.controller.readings import STANDS_OUT, Shares, shares, standing_out
from innersearch.controller.rollout import WatchedDecoder
from innersearch.controller.walker import Walker, perturbation
from innersearch.errors import InputError
from innersearch.networks.language import LanguageNetwork, forward, in_float64, text_of
from innersearch.plumbing.files import as_path
from innersearch.plumbing.progress import progress
from innersearch.plumbing.tensor_files import refuse_to_replace_weights
from innersearch.tokens import text
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.sampling import random_trees
from innersearch.trees.tree import DUMMY, Tree, listed_trees

if TYPE_CHECKING:
    from innersearch.controller.trained import Trained

START, DOWN, UP, JUMP, END = MOVES = ["<go>", "down", "up", "a jump", "the end"]


class LanguageModel(Walker):
    """Its search layers alone, in float64. `innersearch compile` makes a whole Llama of it."""

    def __init__(self, trained: "Trained"):
        self._trained: Trained = trained
        self.training, self.changes = trained.training, trained.changes
        self.network = cast(LanguageNetwork, trained.model)
        self.format = text.text_format(trained.problem.tokens(text.MOST_NODES, text.DIMENSION))
        self.dictionary = CodeDictionary(text.MOST_NODES, text.DIMENSION)
        self.dtype = np.dtype(np.float64)

    def __repr__(self) -> str:
        changes = f" and changed ({self.changes})" if self.changes else ""
        known = f"up to {text.MOST_NODES:,} nodes, rewards 0 to {text.LEVELS - 1}"
        if self.training:
            known += f"; exact on {self.training.validation:.0%} of its validation trees"
        return f"<Language model for {self.format.name} search, trained{changes}: {known}>"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"a language model has run, save, explain and perturbed, but no {name}"
        )

    def decoder(self) -> WatchedDecoder:
        return self.network.decoder()

    def save(self, path: str | Path) -> None:
        path = as_path(path, "the path")
        refuse_to_replace_weights(path, "architecture", self.changes)
        self._trained.save(path)

    def perturbed(
        self, noise: float = 0, bits: int | None = None, seed: int = 0
    ) -> "LanguageModel":
        """As a controller's."""
        return LanguageModel(self._trained.with_entries(*perturbation(noise, bits, seed)))

    def explain(self, trees: list[Tree] | None = None) -> pd.DataFrame:
        """As a controller's. A kind of query is the teacher's last move, and its next one."""
        if trees is None:
            trees = random_trees(24, nodes=12, levels=text.LEVELS)
        trees, survey = listed_trees(trees, "explain"), _Survey(self)
        if (largest := max(map(len, trees))) > MOST_NODES:
            raise InputError(f"explain takes trees of up to {MOST_NODES} nodes, not {largest:,}")
        for tree in progress(trees, "explain"):
            survey.add(tree)
        return survey.table()


class _Survey:
    def __init__(self, model: LanguageModel):
        self._model, self._heads = model, model.network.heads
        self._weights = in_float64(model.network.final_weights())
        self._shares: dict[tuple[str, str], list[Shares]] = defaultdict(list)  # by the two moves
        self._on_edges: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        self._broken: Counter[tuple[str, tuple[str, str]]] = Counter()

    def add(self, tree: Tree) -> None:
        problem, dictionary = self._model.format, self._model.dictionary
        tokens, first = problem.teacher_forced(tree, dictionary)
        words = text_of(torch.tensor(tokens)[None], first)
        walk = [*(step.visit or DUMMY for step in problem.teacher(tree)), DUMMY]
        moves = [START, DOWN, *(_move(tree, *walk[i : i + 2]) for i in range(1, len(walk) - 1))]

        def is_right(weights: dict[str, torch.Tensor]) -> np.ndarray:
            logits = forward(weights, words).written[0].numpy() @ dictionary.vectors[:-1].T
            return logits.argmax(axis=1) == walk[1:]

        right = is_right(self._weights)
        broken = {head: right & ~is_right(self._without(head)) for head in self._heads}
        context = Context(problem, dictionary)
        for step, on_edges in enumerate(forward(self._weights, words).attention[0].numpy()):
            context.read(tokens[first + step - 1 if step else 0 : first + step])
            query = moves[step], moves[step + 1]
            attention = np.pad(on_edges, ((0, 0), (0, step + 1)))
            self._shares[query].append(shares(context, len(context) - 1, attention))
            self._on_edges[query].append(on_edges.sum(axis=1))
            self._broken.update((head, query) for head in self._heads if broken[head][step])

    def _without(self, head: str) -> dict[str, torch.Tensor]:
        weights = {name: matrix.clone() for name, matrix in self._weights.items()}
        is_first, place = head.startswith("0"), ord(head[1]) - ord("a")
        for name in ["first_value"] if is_first else ["last_value", "last_ends"]:
            weights[name][place] = 0
        return weights

    def table(self) -> pd.DataFrame:
        rows, steps = [], sum(map(len, self._shares.values()))
        queries = sorted(self._shares, key=lambda moves: [MOVES.index(each) for each in moves])
        for place, head in enumerate(self._heads):
            for query in queries:
                attention, even = map(np.stack, zip(*self._shares[query], strict=True))
                reading, *measures = standing_out(attention[:, place], even)
                words = reading.name if reading else NOTHING
                if (on_blanks := 1 - np.mean(self._on_edges[query], axis=0)[place]) >= STANDS_OUT:
                    words, measures = "no edge", [on_blanks, 1.0]
                broken = self._broken[head, query] / steps
                rows.append((head, "after {}, before {}".format(*query), words, *measures, broken))
        return Explanation(pd.DataFrame(rows, columns=COLUMNS).round(3))


def _move(tree: Tree, node: int, following: int) -> str:
    if following == DUMMY:
        return END
    if tree.parent(following) == node:
        return DOWN
    return UP if tree.parent(node) == following else JUMP
