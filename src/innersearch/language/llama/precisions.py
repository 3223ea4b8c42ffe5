"""In which precisions below float32 a trained Llama is right, as far as a test can tell.

Only float32 is proved. For each lower precision, we run the Llama in transformers on trees that
cover every situation of its search. The weights, the residual stream, and each linear map's inputs
and outputs are rounded. That includes what a GPU does when it rounds a product's inputs to 11 bits.
"""

from typing import Any

import torch
from torch import Tensor, nn

from innersearch.language.covering import covering_trees
from innersearch.language.format import LEVELS, MOST_NODES
from innersearch.language.llama.compiler import Compiled, compile_program
from innersearch.language.llama.runtimes import in_transformers
from innersearch.language.llama.trained import TrainedProgram, Weights
from innersearch.language.words import EXACT_UP_TO, Language
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.trees.rare_stops import with_rare_stops
from innersearch.trees.sampling import random_trees, renamed
from innersearch.trees.search import Search
from innersearch.trees.specs import SearchSpec
from innersearch.trees.tree import Tree

LANGUAGE = Language(MOST_NODES, LEVELS)  # with every name, since more names overlap more
TEXTS_IN_BATCH = 8
LARGE_TREES = 8
LARGE_NODES = 48


def precisions_of(weights: Weights, search: SearchSpec) -> tuple[str, ...]:
    """Return float32, and each lower precision down to the first in which the model errs."""
    highest, *lower = EXACT_UP_TO
    found = [highest]
    if search.rule is None:  # no file holds a user's function, so nothing could judge the walks
        return tuple(found)
    unguarded = compile_program(TrainedProgram(LANGUAGE, weights, search, tuple(EXACT_UP_TO)))
    tokenizer = unguarded.vocabulary.tokenizer()
    texts = []
    for tree in [*covering_trees(search.rule), *_large_trees(search.rule)]:
        answer = LANGUAGE.answer(tree, search)
        ids = tokenizer.encode(" ".join([LANGUAGE.prompt(tree), *answer])).ids
        texts.append((ids, len(answer)))
    texts.sort(key=lambda text: len(text[0]))  # so that a batch needs little padding
    starts = range(0, len(texts), TEXTS_IN_BATCH)
    batches = [texts[start : start + TEXTS_IN_BATCH] for start in starts]
    for precision in lower:
        llama = _in_precision(unguarded, getattr(torch, precision))
        if not all(_is_right(llama, batch) for batch in progress(batches, f"testing {precision}")):
            break
        found.append(precision)
    return tuple(found)


def _large_trees(search: Search) -> list[Tree]:
    """Return some trees in which many edges compete for each head, and walks are long."""
    rng = stream(0, "precisions")
    trees = random_trees(LARGE_TREES, LARGE_NODES, children=LEVELS, levels=LEVELS, seed=rng)
    return [renamed(with_rare_stops(tree, search, rng), MOST_NODES, rng) for tree in trees]


@torch.no_grad()
def _is_right(llama: Any, texts: list[tuple[list[int], int]]) -> bool:
    """Return whether the model predicts the answer of each text, which has so many tokens."""
    padded = nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in texts], batch_first=True)
    logits = llama(padded[:, :-1], use_cache=False).logits
    for row, (ids, answer_length) in enumerate(texts):
        at_answer = logits[row, len(ids) - answer_length - 1 : len(ids) - 1]
        if not at_answer.isfinite().all() or at_answer.argmax(-1).tolist() != ids[-answer_length:]:
            return False
    return True


def _in_precision(model: Compiled, dtype: torch.dtype) -> Any:
    """Return the model in transformers, with all its numbers in that precision."""
    # Eager attention rounds the scores too, which is the harder test. In float16 they overflow.
    attention = "sdpa" if dtype == torch.float16 else "eager"
    llama = in_transformers(model.config, model.tensors, dtype=dtype, attn_implementation=attention)
    for name, module in list(llama.named_modules()):
        if isinstance(module, nn.Linear):
            llama.set_submodule(name, _QuickLinear(module.weight.detach()))
    return llama


class _QuickLinear(nn.Module):
    """A linear map that sums in float32, as a CPU does faster, and skips its many zeros."""

    def __init__(self, weight: Tensor):
        super().__init__()
        self._outputs = len(weight)
        self._rows = weight.any(dim=1).nonzero()[:, 0]
        self._columns = weight.any(dim=0).nonzero()[:, 0]
        self._weight = weight[self._rows][:, self._columns].float()

    def forward(self, inputs: Tensor) -> Tensor:
        products = inputs[..., self._columns].float() @ self._weight.T
        outputs = inputs.new_zeros(*inputs.shape[:-1], self._outputs)
        outputs[..., self._rows] = products.to(inputs.dtype)
        return outputs
