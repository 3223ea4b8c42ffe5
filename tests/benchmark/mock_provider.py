"""A provider for Inspect that is slow, fails at times, and answers in prose.

Run as a program, this file is the `inspect` command with that provider.
"""

import json
import re
import sys
from importlib.metadata import entry_points
from pathlib import Path

import anyio
from inspect_ai.model import ModelAPI, ModelOutput, modelapi

sys.path.append(str(Path(__file__).parents[1]))
from text_support import walker

SEARCH = {"order": "9876543", "goals": "9"}
MOST_NODES_RIGHT = 5


class Overloaded(Exception):
    pass


@modelapi(name="moody")
class Moody(ModelAPI):
    """Walks small trees rightly, and leaves out the last step on larger ones.

    It fails on its first request for every third tree. It writes each prompt that it answers into
    the file `journal`. Once that has `hangs_at` lines, it hangs until a file `journal.go` exists.
    """

    def __init__(self, model_name, journal, hangs_at=None, **options):
        super().__init__(model_name)
        self.journal, self.hangs_at = Path(journal), hangs_at
        self.journal.touch()
        self.seen = set()

    async def generate(self, input, tools, tool_choice, config):
        question = input[-1].text
        prompt = re.findall(r".* <go>$", question, re.MULTILINE)[-1]
        await anyio.sleep(0.02)
        if prompt not in self.seen:
            self.seen.add(prompt)
            if len(self.seen) % 3 == 0:
                raise Overloaded
        answered = self.journal.read_text().splitlines()
        if len(answered) == self.hangs_at and not self.journal.with_suffix(".go").exists():
            self.journal.with_suffix(".hangs").touch()
            await anyio.sleep_forever()
        with self.journal.open("a") as journal:
            print(json.dumps(prompt), file=journal)
        walk = walker(prompt, **SEARCH).split()
        if prompt.count(",") >= MOST_NODES_RIGHT:
            walk.pop()
        text = (
            f"You asked:\n{question}\nI start at a root.\n<answer>{' '.join(walk)}</answer> Done!"
        )
        return ModelOutput.from_content(self.model_name, text)


if __name__ == "__main__":
    (command,) = entry_points(group="console_scripts", name="inspect")
    command.load()()
