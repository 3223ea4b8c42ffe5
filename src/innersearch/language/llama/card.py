"""The model card and the circuit, which say where each named head and register lies."""

from importlib.resources import files
from string import Template, digits
from typing import Any

from innersearch.language.llama.compiler import AnyProgram, Compiled
from innersearch.language.llama.trained import TrainedProgram
from innersearch.proving.proof import Proof, reads_for_json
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
    "symbol": "The embedding of the word's own name, which layer 0 clears",
    "written": "After the last layer, the next node. It reuses the place of `symbol`.",
    "code": "An edge's reward r, as r + 1 ones and then zeros",
    "scalars": "A step's trained numbers. The first is 1 on a step.",
    "refusal": "After the last layer, 1 if the next word is `<error>`",
}
# Its rewards are spread out, so that most searches walk it in a way of their own.
TRAINED_EXAMPLE = Tree([0, 1, 1, 2, 1], [4, 5, 7, 9, 1])
TRAINED_HEAD = "It is trained. `circuit.json` says what it can read, if the model is proved."


def circuit_of(program: AnyProgram, proof: Proof | None = None) -> dict[str, Any]:
    """Return the content of circuit.json: the places, and what a proof lets each head read."""
    heads = {
        name: {"layer": index, "head": place}
        for index, layer in enumerate(program.layers())
        for place, name in enumerate(layer.heads)
    }
    registers = dict(program.layout.registers)
    if isinstance(program, TrainedProgram):
        registers["written"] = program.next_node
    places = {name: [each.place.start, each.place.stop] for name, each in registers.items()}
    circuit = {"format_version": 1, "registers": places, "heads": heads}
    if proof is not None and proof.reads is not None:
        circuit["reads"] = reads_for_json(proof)
    return circuit


def model_card(model: Compiled, proof: Proof | None) -> str:
    """Return the text of a checkpoint's README.md. Only a trained model has a `proof`."""
    program = model.program
    language = program.language
    circuit = circuit_of(program)
    is_trained = isinstance(program, TrainedProgram)
    meanings = REGISTERS | (TRAINED_REGISTERS if is_trained else {})
    heads = [
        f"| `{name}` | {place['layer']} | {place['head']} | {HEADS.get(name, TRAINED_HEAD)} |"
        for name, place in circuit["heads"].items()
    ]
    registers = [
        f"| `{name}` | `{start}:{stop}` | {meanings[name.rstrip(digits)]} |"
        for name, (start, stop) in circuit["registers"].items()
    ]
    has_room = language.nodes >= 4 and language.levels >= 2
    example = Tree([0, 1, 1, 2], [0, 0, 1, 0]) if has_room else Tree([0], [0])
    parameters = f"{sum(tensor.size for tensor in model.tensors.values()):,}"
    if isinstance(program, TrainedProgram) and proof is not None:
        origin = _trained_origin(program, parameters, proof)
        is_right = proof.holds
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
        context=language.context,
        longest_walk=2 * language.nodes,
        head_size=model.config["head_dim"],
        heads="\n".join(heads),
        registers="\n".join(registers),
    )


def _trained_origin(program: TrainedProgram, parameters: str, proof: Proof) -> str:
    """Return the card's section on a trained model's origin, and on what is proved of it."""
    search = program.search.rule
    verdict = f"**It is proved to run its search.** {proof.statement}"
    if not proof.holds:
        taught = (
            f"This is the search that it is meant to run. {search}"
            if search
            else "It learnt from a function."
        )
        verdict = f"**Nothing is proved of it,** and it may make mistakes. {taught}"
    # The rows that would write the first scalar are fixed at zero.
    w = program.weights
    fixed = w["down"][0].size + w["first_value"][:, 0].size + w["last_value"][:, 0].size
    if not w["last_end"].any():  # the model has no weights for an ending
        fixed += w["last_end"].size
    trained = sum(matrix.size for matrix in w.values()) - fixed
    return _page("trained.md", parameters=parameters, trained=f"{trained:,}", verdict=verdict)


def _page(name: str, **values: object) -> str:
    """Return a template of the folder `cards`, with the values filled in."""
    return Template((files(__package__) / "cards" / name).read_text("utf-8")).substitute(values)
