"""The budget of the real weights as the bounds vary, beside what Theorems 3.1 to 3.3 allow."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from innersearch.constructions.greedy import Greedy
from innersearch.constructions.implicit import GeneratingPolicy, Implicit
from innersearch.constructions.policy import Policy
from innersearch.experiments.claims.samples import (
    COHERENCE,
    PAPER_POLICIES,
    build,
    label,
    with_deep_ffns,
)
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.plumbing.progress import progress
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.transformer.budget import gain_from_below, measure_budget
from innersearch.transformer.weights import Transformer
from innersearch.trees.dictionaries import lemma_dimension


def allowed(policy: Policy) -> dict[str, float]:
    """Return the theorem's order of growth for each norm and width, with hidden constants of 1."""
    s = policy.nodes
    eps = policy.coherence
    gap = policy.reward_gap
    magnitude = 1 + policy.reward_bound + gap
    width = policy.dimension
    if isinstance(policy, GeneratingPolicy):
        magnitude = magnitude + policy.thought_bound
        width = width + policy.branching
        score = math.log((policy.branching + 2) * s) / min(1 - eps, (1 - 2 * eps) * gap)
    elif isinstance(policy, Greedy):
        score = math.log(2 * s) / (1 - 2 * eps) / gap
    else:
        score = math.log(2 * s) / (1 - 2 * eps) / min(1, gap)
    return {
        "ffn_width": width,
        "value_norm": 1,
        "score_norm": score,
        "ffn_norm": math.sqrt(magnitude),
        "ffn_gain": magnitude,
    }


def scaled(kind: type[Policy], decades: int) -> Iterator[tuple[str, float, Policy]]:
    """Yield policies in which one bound is multiplied, each with the bound's name and the factor.

    As S grows, d grows with it as in Lemma A.1.
    """
    base = {"nodes": 100, "reward_bound": 3, "thought_bound": 3, "dimension": 16}
    for factor in (10**power for power in range(decades + 1)):
        changes = {
            "S": {"nodes": 100 * factor, "dimension": lemma_dimension(100 * factor, COHERENCE)},
            "R": {"reward_bound": 3 * factor},
            "1/Δ": {"reward_gap": 1 / factor},
            "1/(1 − 2ε)": {"coherence": 1 / 2 - 1 / (4 * factor)},
        }
        if issubclass(kind, GeneratingPolicy):
            changes["Z"] = {"thought_bound": 3 * factor}
            changes["R and Z"] = changes["R"] | changes["Z"]
        for varied, change in changes.items():
            yield varied, factor, build(kind, **(base | change))
    for factor in (4**power for power in range(decades + 1)):
        yield "d", factor, build(kind, **(base | {"dimension": 16 * factor}))
        if issubclass(kind, GeneratingPolicy):
            yield "C", factor, build(kind, **(base | {"branching": 4 * factor}))


def gain_reached(model: Transformer, rng: np.random.Generator) -> float:
    """Return a lower bound on c_ffn: the largest gain that an ascent finds in any FFN.

    The scalar registers drive the gates, so the ascent starts from each of them.
    """
    scalars = [name for name, width in model.layout.widths.items() if width == 1]
    starts = np.array([model.layout.tokens(**{name: 1}) for name in scalars])
    return max(gain_from_below(ffn, starts, rng) for ffn in model.ffns)


def audit(decades: int) -> pd.DataFrame:
    """Return the measured and the allowed budget of each construction, as each bound grows."""
    cases = [case for kind in PAPER_POLICIES for case in scaled(kind, decades)]
    cases += [
        (varied, factor, with_deep_ffns(p)) for varied, factor, p in scaled(Implicit, decades)
    ]
    rows = []
    for varied, factor, policy in progress(cases, "audit"):
        model = policy.weights()
        rows.append(
            {"problem": label(policy), "varied": varied, "factor": factor}
            | {"dimension": policy.dimension, "branching": getattr(policy, "branching", 0)}
            | measure_budget(model)._asdict()
            | {"ffn_gain_reached": gain_reached(model, stream(0, "audit", "ascent"))}
            | {f"{name}_allowed": value for name, value in allowed(policy).items()}
        )
    return pd.DataFrame(rows).sort_values(["problem", "varied", "factor"])


def audit_table(settings: Settings, outputs: TableFile) -> None:
    write_table(outputs.table, audit(settings.claims.decades))
