"""`innersearch prove`."""

import json
import sys
from pathlib import Path

import numpy as np

from innersearch.controller.controller import Controller
from innersearch.language.llama.runtimes import require_the_extra
from innersearch.models.prove import prove
from innersearch.proving.proof import Proof, Reach, reads_for_json


def run(file: Path, nodes: int | None, gap: float, as_json: bool) -> int:
    """Try to prove a file of weights or a Llama's folder, and return 1 if that fails."""
    further = None
    if file.name == "model.safetensors" and file.with_name("config.json").is_file():
        file = file.parent
    if file.is_dir():
        require_the_extra("the proof of a folder")
        from innersearch.language.proving.folders.proof import prove_folder

        proof = prove_folder(file, nodes)
    else:
        model = Controller.load(file)
        proof = prove(model, nodes=nodes, gap=gap)
        if proof.holds:
            further = model.reach(nodes, gap)
    if as_json:
        cases = proof.cases.replace([np.inf, -np.inf], None).to_dict("records")
        reads = reads_for_json(proof)
        tables = {"cases": cases, "reads": reads, "reach": further and further._asdict()}
        print(json.dumps(vars(proof) | tables))
    else:
        _show(proof, further)
    return 0 if proof.holds else 1


def _show(proof: Proof, further: Reach | None) -> None:
    """Print a proof's statement, and then its cases and reach, or else why it fails."""
    if not proof.holds:
        print(proof.statement)
        print(f"innersearch: {proof.reason}", file=sys.stderr)
        return
    print(f"Proved. {proof.statement}")
    print(f"  {'Case':<21}  {'Part':<14}  {'Margin':>9}  What it reads or writes")
    for case in proof.cases.itertuples():
        print(f"  {case.case:<21}  {case.part:<14}  {case.margin:>9.2f}  {case.what}")
    if further:
        print(
            f"The proof holds for up to {further.most_nodes:,} nodes. At the size above, it holds "
            f"for a gap of 1/{1 / further.least_gap:.4g}, which allows a node "
            f"{further.most_children:,} children."
        )
