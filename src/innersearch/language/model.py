"""A trained language model, with the tools that every model has."""

from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import pandas as pd

from innersearch.errors import InputError, shown
from innersearch.language.explain import explain
from innersearch.language.format import DIMENSION, LEVELS, MOST_NODES, TextFormat, require_levels
from innersearch.language.module import LanguageModule
from innersearch.language.network import LAYERS, LanguageNetwork
from innersearch.language.proving.bounds import are_far_apart
from innersearch.language.proving.proof import prove_language
from innersearch.language.rewards import with_own_rewards, with_ranks
from innersearch.language.tracer import LAST_MOVES, NEXT_MOVES, QUERIES, Ablations, LanguageTracer
from innersearch.language.words import Language
from innersearch.models.model import WITHIN_THE_PROOF, AsText, Setup
from innersearch.models.rollout import WatchedDecoder
from innersearch.models.searcher import TreeLimits
from innersearch.models.trained import TrainedModel
from innersearch.networks.saving import Trained, validation_in_words
from innersearch.proving.proof import Proof, uncovered
from innersearch.transformer.trace import Overwrite
from innersearch.transformer.weights import joined
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.specs import IMPLICIT
from innersearch.trees.tree import Tree

if TYPE_CHECKING:
    from innersearch.readers.named import NamedTree


class LanguageModel(TrainedModel):
    """The two trained layers alone, in float64. `innersearch compile` makes a whole Llama of it."""

    kind = "a language model, as from learn(…, causal=True)"
    most_screened_nodes = 64
    format: TextFormat

    def __init__(self, trained: Trained, ablations: Ablations = ()):
        """`ablations` silence heads for one kind of query each, which no weights can express."""
        if not trained.limits or trained.search is IMPLICIT:
            raise InputError(f"{trained.name}: its trained_for does not name a search of a prompt")
        super().__init__(trained)
        self.network = cast(LanguageNetwork, trained.network)
        self.format = TextFormat(search=trained.search, nodes=MOST_NODES, dimension=DIMENSION)
        self.dictionary = CodeDictionary(MOST_NODES, DIMENSION)
        self.dtype = np.dtype(np.float64)
        self._ablations = ablations

    def __repr__(self) -> str:
        changes = f" and changed ({self.changes})" if self.changes else ""
        known = f"up to {MOST_NODES:,} nodes, rewards 0 to {LEVELS - 1}"
        if self.training:
            known += f"; {validation_in_words(self.training.validation, self.training.from_reward)}"
        return f"<Language model for {self.format.name} search, {self._origin}{changes}: {known}>"

    @property
    def _origin(self) -> str:
        return "trained from reward" if self.training and self.training.from_reward else "trained"

    @property
    def changes(self) -> str:
        ablations = (f"without {head} on {kind}" for head, kind in self._ablations)
        return joined(self.trained.changes, *ablations)

    @property
    def silenced_heads(self) -> dict[str, list[str]]:
        silenced: dict[str, list[str]] = {}
        for head, kind in self._ablations:
            silenced.setdefault(head, []).append(kind)
        return silenced | {head: [] for head in self.network.heads if self.network.is_silent(head)}

    def decoder(self) -> WatchedDecoder:
        return self._tracer(None) if self._ablations else self.network.decoder()

    def setup_for(self, named: "NamedTree", raw_rewards: bool, name: str) -> Setup:
        families = np.bincount(named.parents)
        if families.max() > LEVELS:
            raise InputError(
                f"{named.name(int(families.argmax()))!r} has {families.max():,} children, and a "
                f"language model can rank {LEVELS}"
            )
        search = self.format.search
        if search.reads_values:
            tree, is_ranked, notes = with_own_rewards(named, search)
        elif raw_rewards:
            tree, is_ranked, notes = named.raw(), False, []
        else:
            tree, is_ranked, notes = with_ranks(named)
        self.format.check_tree(tree)
        description = f"language model for {search.name} search, {self._origin}"
        description += f" ({self.changes})" if self.changes else ""
        if self.proof(None, gap=1).holds:
            notes = [*notes, WITHIN_THE_PROOF]
        names = Language(MOST_NODES, LEVELS).names
        places = {
            head: _place_in_llama(*self.network.place_of(head)) for head in self.network.heads
        }
        text = AsText([names[node - 1] for node in tree.nodes], places, search.rule)
        return Setup(self, tree, description, notes, is_ranked=is_ranked, text=text)

    def _tracer(self, overwrite: Overwrite | None) -> LanguageTracer:
        return LanguageTracer(
            self.network, self.format, self.dictionary, self._ablations, overwrite
        )

    def explain(self, trees: list[Tree] | None = None) -> pd.DataFrame:
        return explain(self, trees)

    def without(self, head: str, on: str | None = None) -> Self:
        self.network.place_of(head)
        if on is None:
            network = deepcopy(self.network)
            network.silence(head)
            return self._remade(self.trained.with_network(network, f"without {head}"))
        if not isinstance(on, str) or on not in [*QUERIES, *LAST_MOVES, *NEXT_MOVES]:
            raise InputError(
                f"no kind of query {shown(on)}; give one of {LAST_MOVES}, one of {NEXT_MOVES}, or "
                f"both, as in {QUERIES[0]!r}"
            )
        return type(self)(self.trained, [*self._ablations, (head, on)])

    def module(self) -> LanguageModule:
        self._require_weights_alone("module")
        return LanguageModule(
            self, lambda network: self._remade(self.trained.with_network(network, "fine-tuned"))
        )

    def save(self, path: str | Path) -> None:
        self._require_weights_alone("save")
        super().save(path)

    def _lacks(self, tool: str) -> AttributeError:
        return AttributeError(f"a language model has no {tool}; save it, and compile that file")

    def proof(self, nodes: int | None, gap: float) -> Proof:
        if self._ablations:
            return uncovered("a head is ablated for one kind of step, which no weights express")
        names = np.asarray(self.dictionary.vectors, dtype=float)[: MOST_NODES + 1]
        if names.shape != (MOST_NODES + 1, DIMENSION) or not are_far_apart(names):
            return uncovered(f"it lacks {MOST_NODES:,} names that overlap by at most 1/8")
        subject = "the model's run(tree)"
        return prove_language(self.network.final_weights(), self.format.search.rule, nodes, subject)

    def require_fit(self, tree: Tree, check: bool) -> None:
        require_levels(tree)  # even without the check, since no other reward has a word
        super().require_fit(tree, check)

    def tree_limits(self) -> TreeLimits:
        return TreeLimits(names=MOST_NODES, levels=LEVELS, search=self.format.search.rule)

    def leads(self, trees: list[Tree]) -> np.ndarray:
        if self._ablations:  # the shortcut sees the weights alone
            return np.full(len(trees), np.nan)
        return super().leads(trees)

    def _remade(self, trained: Trained) -> Self:
        return type(self)(trained, self._ablations)

    def _require_weights_alone(self, method: str) -> None:
        if self._ablations:
            raise InputError(f"{method} needs weights alone, and none can ablate one kind of step")


def _place_in_llama(layer: str, place: int) -> str:
    """Say where a trained head lies in the compiled Llama, whose first two layers are fixed."""
    return f"layer {2 + LAYERS.index(layer)}, head {place}"
