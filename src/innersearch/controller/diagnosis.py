"""`diagnose`, which tells a policy's author why its weights leave the teacher's walk."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from innersearch.constructions.policy import Policy
from innersearch.models.rollout import rollout
from innersearch.transformer.engine import Engine
from innersearch.transformer.trace import Trace
from innersearch.transformer.weights import HeadWeights, Transformer
from innersearch.trees.dictionaries import Dictionary

TOLERANCE = 1e-4  # on a coordinate of a token
MUCH_SHARPER = 1000


def findings(
    policy: Policy, dictionary: Dictionary, model: Transformer, instance: Any
) -> Iterator[str]:
    """Yield a sentence on the first wrong step under teacher forcing, then its likely causes."""
    instance = policy.asked_once(instance)
    engine = Engine(model)
    tokens, first = policy.teacher_forced(instance, dictionary)
    _, *steps = policy.teacher(instance)
    outputs = engine.predict(tokens, first)
    for number, (step, output) in enumerate(zip(steps, outputs, strict=False)):
        wanted = policy.encode(step, dictionary)
        if wrong := _names(policy, np.abs(output - wanted) > TOLERANCE):
            prefix = tokens[: first + number]
            yield f"Step {number + 1} should be {step}, but its token is wrong in {wrong}."
            causes = [*_cleared_registers(policy, model, tokens)]
            causes += _narrow_margins(policy, model, prefix, wanted)
            yield from causes or _observations(policy, dictionary, Trace(model, prefix))
            return
    if wrong_stop := rollout(policy, dictionary, engine.decoder(), instance).first_wrong:
        yield f"Every token is right, but the search does not end with the teacher's: {wrong_stop}."
        yield from _cleared_registers(policy, model, tokens)


def _cleared_registers(policy: Policy, model: Transformer, tokens: np.ndarray) -> Iterator[str]:
    """Yield a sentence for each part of the model that reads a register which an FFN cleared."""
    filled = tokens.any(axis=0)  # [p]: whether a coordinate holds something
    cleared_by = np.full(tokens.shape[1], -1)  # [p]: the FFN that has cleared it, or -1

    def losses(reader: str, read: np.ndarray) -> Iterator[str]:
        for index in np.unique(cleared_by[read & (cleared_by >= 0)]):
            lost = _names(policy, read & (cleared_by == index))
            yield f"{reader} reads {lost}, which FFN {index} does not keep."

    for index, ffn in enumerate(model.ffns):
        yield from losses(f"FFN {index}", _columns(ffn[0].weight))
        written = _columns(ffn[-1].weight.T)
        cleared_by[filled & ~written] = index
        cleared_by[written] = -1
        filled = written
        heads = model.layers[index] if index < len(model.layers) else {}
        for name, (score, value) in heads.items():
            read = _columns(score) | _columns(score.T) | _columns(value)
            yield from losses(f"Head {name!r}", read)
        for head in heads.values():
            filled = filled | _columns(head.value.T)
        cleared_by[filled] = -1
    yield from losses("The next step", tokens[-1] != 0)


def _narrow_margins(
    policy: Policy, model: Transformer, prefix: np.ndarray, wanted: np.ndarray
) -> Iterator[str]:
    """Yield a sentence for each head whose stated margin may be the cause of a wrong step.

    A head may tie where nothing reads its output. So a cause is sure only if a sharper head mends
    the step, and the others are given only if none is sure.
    """
    trace = Trace(model, prefix)
    sure = []
    possible = []
    for index, layer in enumerate(policy.attention()):
        is_last_layer = index == len(model.layers) - 1
        for name, head in layer.items():
            values = trace.stages[f"ffn{index}"] @ model.heads[name].value.T
            leads = _leads(trace.scores(name) / policy.temperature(head), values)
            stated = f"Head {name!r} states a margin of {head.margin:.3g}"
            sharper_prediction = Trace(_sharper(model, name), prefix).prediction
            if np.abs(sharper_prediction - wanted).max() <= TOLERANCE:
                read = leads[-1:] if is_last_layer else leads[leads > TOLERANCE]
                least = read.min(initial=np.inf)
                sure.append(f"{stated}, but has {least:.3g} here. A sharper head mends the step.")
            elif is_last_layer and leads[-1] < head.margin * (1 - TOLERANCE):
                possible.append(
                    f"{stated}, but for the last token its best source leads by {leads[-1]:.3g}. "
                    "That is a fault unless this step ignores the head."
                )
    yield from sure or possible


def _observations(policy: Policy, dictionary: Dictionary, trace: Trace) -> Iterator[str]:
    """Yield what the model wrote and where each head looked, for a step with no other cause.

    The fault is then in what a score prefers or in what is written.
    """
    yield f"The model's token is nearest to {policy.decode(trace.prediction, dictionary)}."
    for name in trace.model.heads:
        weights = trace.attention(name)[-1]
        yield (
            f"For the last token, head {name!r} gives {weights.max():.0%} of its attention to "
            f"token {weights.argmax()}, counting the memory from 0."
        )


def _leads(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each query's lead of its best source over the best one with another value: [query]."""
    # Sources whose values agree within the tolerance share a group.
    _, groups = np.unique(np.round(values / TOLERANCE), axis=0, return_inverse=True)  # [source]
    best_groups = groups[scores.argmax(axis=1), None]  # [query, 1]
    rival_scores = np.where(groups != best_groups, scores, -np.inf)  # [query, source]
    return scores.max(axis=1) - rival_scores.max(axis=1)


def _sharper(model: Transformer, name: str) -> Transformer:
    """Return the model with one head's scores multiplied by MUCH_SHARPER."""
    score, value = model.heads[name]
    return model.with_head(name, HeadWeights(MUCH_SHARPER * score, value))


def _columns(matrix: sparse.sparray) -> np.ndarray:
    """Return a mask of the columns that are not all zero."""
    return abs(matrix).sum(axis=0) > 0


def _names(policy: Policy, coordinates: np.ndarray) -> str:
    """Return the quoted names of the registers that a mask of coordinates touches."""
    registers = policy.layout.registers.items()
    return ", ".join(repr(name) for name, each in registers if coordinates[each.place].any())
