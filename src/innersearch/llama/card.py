"""The model card, which says where each named head and register lies."""

from importlib.resources import files
from string import Template

from innersearch.constructions.catalogue import PURPOSES
from innersearch.llama.compiler import Compiled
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
    **PURPOSES,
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


def model_card(model: Compiled) -> str:
    language, layout = model.program.language, model.program.layout
    heads = [
        f"| `{name}` | {index} | {place} | {HEADS[name]} |"
        for index, layer in enumerate(model.program.layers())
        for place, name in enumerate(layer.heads)
    ]
    registers = [
        f"| `{name}` | `{register.place.start}:{register.place.stop}` | {REGISTERS[name]} |"
        for name, register in layout.registers.items()
    ]
    has_room = language.nodes >= 4 and language.levels >= 2
    example = Tree([0, 1, 1, 2], [0, 0, 1, 0]) if has_room else Tree([0], [0])
    template = files(__package__).joinpath("card.md").read_text(encoding="utf-8")
    return Template(template).substitute(
        prompt=language.prompt(example),
        answer=" ".join(language.answer(example)),
        nodes=f"{language.nodes:,}",
        last_name=language.names[-1],
        last_level=language.levels - 1,
        precisions=", ".join(language.precisions),
        parameters=f"{sum(tensor.size for tensor in model.tensors.values()):,}",
        head_size=model.config["head_dim"],
        heads="\n".join(heads),
        registers="\n".join(registers),
    )
