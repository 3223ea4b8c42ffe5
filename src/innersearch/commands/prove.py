"""`innersearch prove`."""

import json
import sys
from pathlib import Path

import numpy as np

from innersearch.controller.controller import Controller
from innersearch.proving.proof import prove


def run(file: Path, nodes: int | None, gap: float, as_json: bool) -> int:
    proof = prove(Controller.load(file), nodes=nodes, gap=gap)
    if as_json:
        cases = proof.cases.replace([np.inf, -np.inf], None).to_dict("records")
        print(json.dumps(vars(proof) | {"cases": cases}))
    else:
        print(f"{'Proved' if proof.holds else 'Not proved'}. {proof.statement}")
        if len(proof.cases):
            print(f"  {'Case':<21}  {'Part':<14}  {'Margin':>9}  What it reads or writes")
        for case in proof.cases.itertuples():
            print(f"  {case.case:<21}  {case.part:<14}  {case.margin:>9.2f}  {case.what}")
        if proof.reason:
            print(f"innersearch: {proof.reason}", file=sys.stderr)
    return 0 if proof.holds else 1
