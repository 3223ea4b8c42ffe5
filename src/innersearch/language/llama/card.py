"""The model card, which says where each named head and register lies."""

from importlib.resources import files
from string import Template, digits

from innersearch.language.llama.compiler import Compiled
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.proving.proof import prove_language
from innersearch.trees.specs import DFS
from innersearch.trees.tree import Tree

HEADS = {
    "one_back": "It reads the previous word, which for a reward is the child.",
    "two_back": "It reads the word before that, which for a reward is the parent.",
    "context": "It looks for `<go>`, and before it checks that the words make whole triples.",
    "runtime": "It lets `<go>` check the precision and the rotary base.",
    "tie": "An edge looks for a sibling of its own reward, or for a second root.",
    "second_parent": "An edge looks for another edge into its child.",
    "first_step": "The word after `<go>` checks that it is the root.",
    "faults": "It looks for a faulty word, and for the root.",
    "parent_of": "A state reads its parent from the edge into its node.",
    "own_reward": "It reads the current node's reward from the edge into it.",
    "worst_visited": "It finds the lowest reward among the current node's visited children.",
    "pick": "It finds the best child below that lowest reward, if there is one.",
    "grandparent": "It reads the parent's parent, which a return needs.",
}
REGISTERS = {
    "parent": "An edge's or a state's parent",
    "child": "An edge's child. In the last layer, the child that `pick` found.",
    "current": "A state's node. After the last layer, the next node.",
    "back": "A state's parent for layer 3, an edge's for layer 4, and then the grandparent",
    "reward": "An edge's reward, less the middle level",
    "is_memory": "1 on an edge, and after layer 0 on a blank too",
    "is_state": "1 on a state",
    "own_reward": "The reward of a state's node",
    "worst_visited": "The number of levels less the worst visited child's level, or 0",
    "route": "1 if `pick` found a child, and 0 for a return",
    "key": "An edge's reward, spread over a grid",
    "query": "The rewards on that grid that a state has used up",
    "symbol": "The embedding of the word's own name",
    "one": "Always 1",
    "level": "A reward, with a coordinate for each level",
    "kind": "Whether the word is a name, `<top>`, a reward, `<go>` or the start",
    "kind_one_back": "The same for the word before",
    "kind_two_back": "The same for the word before that",
    "kind_so_far": "The same for the words that `context` read",
    "balance": "On a reward, 0 if the words so far make whole triples",
    "probe": "On `<go>`, a number that too low a precision rounds",
    "is_root_edge": "1 on the edge from `<top>`",
    "is_faulty": "At least 1 on a word that makes the prompt bad",
    "error": "At least 1 if any word so far is faulty, or if there is no root",
    "is_error": "1 on `<error>`",
    "unused": "Nothing",
}
TRAINED_REGISTERS = {
    "parent": "An edge's parent",
    "child": "An edge's child",
    "previous": "A step's previous node",
    "current": "A step's node",
    "read_": "The mixture of an edge's ends that this head of layer 3 read",
    "written": "After the last layer, the next node",
    "code": "An edge's reward r, as r + 1 ones and then zeros",
    "scalars": "A step's trained numbers. The first is 1 on a step.",
    "refusal": "After the last layer, 1 if the next word is `<error>`",
}
# Its rewards are spread out, so that most searches walk it in a way of their own.
TRAINED_EXAMPLE = Tree([0, 1, 1, 2, 1], [4, 5, 7, 9, 1])
TRAINED_HEAD = "It is trained. `explain` says what it reads."


def model_card(model: Compiled) -> str:
    """Return the text of a checkpoint's README.md."""
    program = model.program
    language = program.language
    layout = program.layout
    is_trained = isinstance(program, TrainedProgram)
    meanings = REGISTERS | (TRAINED_REGISTERS if is_trained else {})
    heads = [
        f"| `{name}` | {index} | {place} | {HEADS.get(name, TRAINED_HEAD)} |"
        for index, layer in enumerate(model.program.layers())
        for place, name in enumerate(layer.heads)
    ]
    registers = [
        f"| `{name}` | `{each.place.start}:{each.place.stop}` | {meanings[name.rstrip(digits)]} |"
        for name, each in layout.registers.items()
    ]
    has_room = language.nodes >= 4 and language.levels >= 2
    example = Tree([0, 1, 1, 2], [0, 0, 1, 0]) if has_room else Tree([0], [0])
    parameters = f"{sum(tensor.size for tensor in model.tensors.values()):,}"
    if isinstance(program, TrainedProgram):
        origin, is_right = _trained_origin(program, parameters)
        search = program.search
        example = TRAINED_EXAMPLE if language.nodes >= len(TRAINED_EXAMPLE) else example
    else:
        origin = _page("constructed.md", parameters=parameters)
        is_right = True
        search = DFS
    return _page(
        "card.md",
        origin=origin.strip(),
        prompt=language.prompt(example),
        answer=" ".join(language.answer(example, search)) if is_right else "its walk, and </s>",
        nodes=f"{language.nodes:,}",
        last_name=language.names[-1],
        last_level=language.levels - 1,
        precisions=", ".join(program.precisions),
        head_size=model.config["head_dim"],
        heads="\n".join(heads),
        registers="\n".join(registers),
    )


def _trained_origin(program: TrainedProgram, parameters: str) -> tuple[str, bool]:
    """Return the card's section on a trained model's origin, and whether the model is proved."""
    search = program.search.rule
    proof = prove_language(dict(program.weights), search, program.language.nodes, "this Llama")
    verdict = f"**It is proved to run its search.** {proof.statement}"
    if not proof.holds:
        taught = f"This is what it was taught. {search}" if search else "It learnt from a function."
        verdict = f"**Nothing is proved of it,** and it may make mistakes. {taught}"
    # The rows that would write the first scalar are fixed at zero.
    w = program.weights
    fixed = w["down"][0].size + w["first_value"][:, 0].size + w["last_value"][:, 0].size
    if not w["last_end"].any():  # the model has no weights for an ending
        fixed += w["last_end"].size
    trained = sum(matrix.size for matrix in w.values()) - fixed
    page = _page("trained.md", parameters=parameters, trained=f"{trained:,}", verdict=verdict)
    return page, proof.holds


def _page(name: str, **values: object) -> str:
    """Return a template of the folder `cards`, with the values filled in."""
    return Template((files(__package__) / "cards" / name).read_text("utf-8")).substitute(values)
