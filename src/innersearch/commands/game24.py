"""`innersearch game24`."""

import json
from pathlib import Path

from innersearch.apps.game24 import play


def run(numbers: list[int], as_json: bool, html: Path | None) -> int:
    """Search a puzzle and print the answer. Return 1 if the model left the teacher's walk."""
    answer = play(numbers, html=html)
    if as_json:
        print(json.dumps(answer._asdict()))
    elif answer.expression:
        print(f"{answer.expression} = 24, found in {answer.visits:,} visits")
    elif answer.matches_teacher:
        print(f"No answer: the search ended after {answer.visits:,} visits")
    else:
        print("The controller left the teacher's walk")
    return 0 if answer.matches_teacher else 1
