"""An expanded model's norms, beside the construction's and the theorem's at the same bounds."""

import pandas as pd

from innersearch.controller.controller import Controller
from innersearch.controller.tied import TiedController
from innersearch.experiments.claims.audit import allowed, gain_reached
from innersearch.experiments.discovery.evaluate import NARROW_GAP
from innersearch.experiments.jobs import TableFile, WeightsFile
from innersearch.plumbing.randomness import stream
from innersearch.tables.files import write_table
from innersearch.transformer.budget import measure_budget

NODES = 64


def budget_part(inputs: WeightsFile, outputs: TableFile) -> None:
    """Write the norms of one trained model, of the construction, and of the theorem."""
    parts = TiedController.open(inputs.weights).expanded(nodes=NODES, reward_gap=NARROW_GAP)
    controller = Controller(*parts)
    problem = parts.format.name
    models = {"construction": controller.policy.weights(), "learned": controller.weights}
    rows = [
        {"problem": problem, "model": name}
        | measure_budget(weights)._asdict()
        | {"ffn_gain_reached": gain_reached(weights, stream(0, "audit", "ascent"))}
        for name, weights in models.items()
    ]
    theorem = {"problem": problem, "model": "theorem"} | allowed(controller.policy)
    write_table(outputs.table, pd.DataFrame([*rows, theorem]))
