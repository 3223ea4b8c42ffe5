"""`TextModel`: any model from text to text, as a searcher."""

from collections.abc import Callable

from innersearch.benchmark.answers import Answer
from innersearch.benchmark.judging import read_answer, verdict_on
from innersearch.benchmark.prompts import NODE_OF, prompt_of
from innersearch.errors import InputError, require, shown
from innersearch.language.format import LEVELS
from innersearch.models.searcher import Searcher, TreeLimits
from innersearch.plumbing.progress import progress
from innersearch.trees.mistakes import Verdict
from innersearch.trees.specs import DFS, SearchSpec
from innersearch.trees.tree import Tree


class TextModel(Searcher):
    """A searcher for `evaluate` and `find_failure`, whose teacher is "dfs" unless they name one.

    `generate` takes a prompt such as `<top> a 0, a b 3, a c 5 <go>`, and returns the text that
    follows it, or None if the model gave no answer. `calls` counts how often it was asked, and
    `responses` has the last response to each prompt.
    """

    calls_may_cost_money = True

    def __init__(self, generate: Callable[[str], str | None]):
        if not callable(generate):
            raise InputError(f"TextModel takes a function from text to text, not {shown(generate)}")
        self.generate = generate
        self.calls = 0
        self.responses: dict[str, str | None] = {}

    def __repr__(self) -> str:
        return f"<TextModel, called {self.calls:,} times>"

    def __call__(self, tree: Tree) -> list[int]:
        """Return the nodes of the model's walk, which are none if it gives no walk."""
        return [NODE_OF[name] for name in self.answer(tree).names]

    def answer(self, tree: Tree) -> Answer:
        """Ask the model for the walk of a tree, and read its final answer."""
        prompt = prompt_of(tree)
        self.calls += 1
        response = self.generate(prompt)
        require(response, str | None, "what generate returns", "text or None")
        self.responses[prompt] = response
        return read_answer(response, prompt, tree)

    def default_teacher(self) -> SearchSpec:
        return DFS

    def verdicts(self, trees: list[Tree], teacher: SearchSpec | None, check: bool) -> list[Verdict]:
        teacher = teacher or DFS
        verdicts = []
        for tree in progress(trees, "evaluate"):
            verdict = verdict_on(self.answer(tree), tree, teacher, teacher.walk(tree))
            if verdict.mistake == "unreadable":
                verdict = verdict._replace(unreadable=self.responses[prompt_of(tree)])
            verdicts.append(verdict)
        return verdicts

    def require_fit(self, tree: Tree, check: bool) -> None:
        prompt_of(tree)

    def tree_limits(self) -> TreeLimits:
        return TreeLimits(levels=LEVELS)

    def account_of_failure(self, tree: Tree) -> str:
        prompt = prompt_of(tree)
        return f"To {prompt} the response is {self.responses[prompt]!r}."
