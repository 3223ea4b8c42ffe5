"""`innersearch prompt`."""

import json
import sys
from pathlib import Path

from innersearch.language.llama import manifest
from innersearch.language.llama.prompts import prompt_for
from innersearch.readers.reader import blaming, read_tree


def run(file: Path, model: Path, as_json: bool, reward: str | None) -> int:
    """Print a tree's file as the prompt of a compiled Llama."""
    language, _, is_trained, search = manifest.read(model)
    named = read_tree(file, reward)
    with blaming(file):
        prompt = prompt_for(named, language, is_trained, search)
    notes = list(prompt.notes)
    if not as_json and any(word != name for word, name in prompt.names.items()):
        notes.append("The nodes were renamed a, b, c and so on; --json gives each word's node.")
    for note in notes:
        print(f"innersearch: {note}", file=sys.stderr)
    print(json.dumps({"prompt": prompt.text, "names": prompt.names}) if as_json else prompt.text)
    return 0
