"""The verdict on one response to one prompt."""

from innersearch.benchmark.answers import Answer, answer_in
from innersearch.benchmark.prompts import NODE_OF, names_of
from innersearch.errors import InputError, shown
from innersearch.trees.mistakes import Verdict, judged
from innersearch.trees.specs import SEARCHES, SearchSpec
from innersearch.trees.tree import Tree


def teacher_named(name: str) -> SearchSpec:
    """Return the teacher that a row or an option names."""
    if name not in SEARCHES:
        raise InputError(f"there is no teacher {shown(name)}; there are {', '.join(SEARCHES)}")
    return SEARCHES[name]


def read_answer(response: str | None, prompt: str, tree: Tree) -> Answer:
    """Read the final answer in a response to the prompt of this tree."""
    return answer_in(response, prompt, set(names_of(tree.nodes.tolist())))


def verdict_on(answer: Answer, tree: Tree, teacher: SearchSpec) -> Verdict:
    """Compare an answer with the teacher's walk."""
    if answer.failure:
        return Verdict(first_wrong=0, steps_right=0, mistake=answer.failure)
    walk = [NODE_OF.get(name) for name in answer.names]
    return judged(walk, teacher.walk(tree), tree, jumps=teacher.compares_all_nodes)
