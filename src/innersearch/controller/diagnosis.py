"""For a policy's author: what makes its weights leave the teacher's walk."""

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
    """The first wrong token after the teacher's own tokens, and then its likely causes."""
    instance, engine = policy.asked_once(instance), Engine(model)
    tokens, first = policy.teacher_forced(instance, dictionary)
    _, *steps = policy.teacher(instance)
    for number, (step, output) in enumerate(
        zip(steps, engine.predict(tokens, first), strict=False)
    ):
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
    """Follow which coordinates hold something, and which FFN has cleared the others."""
    filled, cleared_by = tokens.any(axis=0), np.full(tokens.shape[1], -1)

    def losses(reader: str, read: np.ndarray) -> Iterator[str]:
        for index in np.unique(cleared_by[read & (cleared_by >= 0)]):
            lost = _names(policy, read & (cleared_by == index))
            yield f"{reader} reads {lost}, which FFN {index} does not keep."

    for index, ffn in enumerate(model.ffns):
        yield from losses(f"FFN {index}", _columns(ffn[0].weight))
        written = _columns(ffn[-1].weight.T)
        cleared_by[filled & ~written], cleared_by[written], filled = index, -1, written
        heads = model.layers[index] if index < len(model.layers) else {}
        for name, (score, value) in heads.items():
            yield from losses(
                f"Head {name!r}", _columns(score) | _columns(score.T) | _columns(value)
            )
        for head in heads.values():
            filled = filled | _columns(head.value.T)
        cleared_by[filled] = -1
    yield from losses("The next step", tokens[-1] != 0)


def _narrow_margins(
    policy: Policy, model: Transformer, prefix: np.ndarray, wanted: np.ndarray
) -> Iterator[str]:
    """A head may tie where nothing reads its output, so a cause is sure only if a cure works."""
    trace, sure, possible = Trace(model, prefix), [], []
    for index, layer in enumerate(policy.attention()):
        for name, head in layer.items():
            values = trace.stages[f"ffn{index}"] @ model.heads[name].value.T
            leads = _leads(trace.scores(name) / policy.temperature(head), values)
            stated = f"Head {name!r} states a margin of {head.margin:.3g}"
            if np.abs(Trace(_sharper(model, name), prefix).prediction - wanted).max() <= TOLERANCE:
                read = leads[-1:] if index == len(model.layers) - 1 else leads[leads > TOLERANCE]
                least = read.min(initial=np.inf)
                sure.append(f"{stated}, but has {least:.3g} here. A sharper head mends the step.")
            elif index == len(model.layers) - 1 and leads[-1] < head.margin * (1 - TOLERANCE):
                possible.append(
                    f"{stated}, but for the last token its best source leads by {leads[-1]:.3g}. "
                    "That is a fault unless this step ignores the head."
                )
    yield from sure or possible


def _observations(policy: Policy, dictionary: Dictionary, trace: Trace) -> Iterator[str]:
    """Where no cause shows, the fault is in what a score prefers or in what is written."""
    yield f"The model's token is nearest to {policy.decode(trace.prediction, dictionary)}."
    for name in trace.model.heads:
        weights = trace.attention(name)[-1]
        yield (
            f"For the last token, head {name!r} gives {weights.max():.0%} of its attention to "
            f"token {weights.argmax()}, counting the memory from 0."
        )


def _leads(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each query, its best source's lead over the best one that carries another value."""
    _, kinds = np.unique(np.round(values / TOLERANCE), axis=0, return_inverse=True)
    differs = kinds != kinds[scores.argmax(axis=1), None]
    return scores.max(axis=1) - np.where(differs, scores, -np.inf).max(axis=1)


def _sharper(model: Transformer, name: str) -> Transformer:
    score, value = model.heads[name]
    return model.with_head(name, HeadWeights(MUCH_SHARPER * score, value))


def _columns(matrix: sparse.sparray) -> np.ndarray:
    return abs(matrix).sum(axis=0) > 0


def _names(policy: Policy, coordinates: np.ndarray) -> str:
    registers = policy.layout.registers.items()
    return ", ".join(repr(name) for name, each in registers if coordinates[each.place].any())
