"""What can be proved of the stored models, and of the constructions for the same trees."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from innersearch.constructions.catalogue import UNMASKED
from innersearch.controller.controller import Controller
from innersearch.controller.proof import setting_for
from innersearch.language.format import LEVELS
from innersearch.language.model import LanguageModel
from innersearch.models.prove import prove
from innersearch.proving.proof import Proof, Reach
from innersearch.tables.files import write_table

GAP = 0.1
SCORE_RADIUS = 2000  # Λ_B of the constructions, whose usual one leaves 1/8 to wrong sources


class Inputs(NamedTuple):
    weights: list[Path]
    llamas: list[Path]


class Outputs(NamedTuple):
    table: Path
    cases: Path  # of the trained models in the paper's class


def proof_row(controller: Controller, proof: Proof) -> dict[str, Any]:
    setting = setting_for(controller, None)
    outputs = proof.cases[proof.cases["part"].str.startswith("output")]
    further = controller.reach(None, GAP) if proof.holds else Reach(0, np.nan, 0)
    training = controller.training
    return {
        "problem": controller.format.name,
        "model": "proved" if training else "construction",
        "holds": int(proof.holds),
        "nodes": setting.nodes,
        "gap": GAP,
        "coherence": setting.coherence,
        "least_margin": round(outputs["margin"].min(), 3),
        "attempts": training.attempts if training else 0,
        "steps": training.steps if training else 0,
        "least_gap": further.least_gap,
        "most_nodes": further.most_nodes,
        "most_children": further.most_children,
    }


def llama_row(model: LanguageModel, proof: Proof) -> dict[str, Any]:
    assert model.training
    limits = Reach(model.format.nodes, 1, LEVELS) if proof.holds else Reach(0, np.nan, 0)
    return {
        "problem": model.format.name,
        "model": "llama",
        "holds": int(proof.holds),
        "nodes": model.format.nodes,
        "gap": model.format.reward_gap,
        "coherence": model.dictionary.coherence,
        "least_margin": round(proof.cases["margin"].min(), 3),
        "attempts": model.training.attempts,
        "steps": model.training.steps,
        **limits._asdict(),
    }


def proofs_table(inputs: Inputs, outputs: Outputs) -> None:
    rows, cases = [], []
    for trained in map(Controller.load, inputs.weights):
        tokens = trained.format
        construction = UNMASKED[tokens.name](
            nodes=tokens.nodes,
            dimension=tokens.dimension,
            reward_bound=1,
            reward_gap=GAP,
            score_radius=SCORE_RADIUS,
        )
        for controller in (Controller(construction), trained):
            proof = prove(controller, gap=GAP)
            rows.append(proof_row(controller, proof))
        cases.append(proof.cases.round(3).assign(problem=tokens.name))
    for llama in map(LanguageModel.open, inputs.llamas):
        rows.append(llama_row(llama, prove(llama)))
    write_table(outputs.cases, pd.concat(cases)[["problem", *proof.cases]])
    write_table(outputs.table, pd.DataFrame(rows).sort_values(["problem", "model"]))
