"""What a model said in its final turn, without its thoughts and its special tokens.

Each family of chat models marks turns and thoughts in its own way. To support another family, add
its markers to the lists here.
"""

import re

ROLE = "ROLE"
TURN_MARKERS = [
    "<|im_start|>ROLE<|im_sep|>",
    "<|im_start|>ROLE",
    "<|start_header_id|>ROLE<|end_header_id|>",
    "<|start_of_role|>ROLE<|end_of_role|>",
    "<|start|>ROLE",
    "<start_of_turn>ROLE",
    "<|ROLE|>",
    "<｜ROLE｜>",
]
THOUGHT_MARKERS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<scratchpad>": "</scratchpad>",
    "<seed:think>": "</seed:think>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
# These stand between a thought and the answer.
ANSWER_MARKERS = [
    "<|channel|>final<|message|>",
    "<|START_RESPONSE|>",
    "<|begin_of_solution|>",
    "<|begin_of_box|>",
]
END_TOKENS = ["</s>", "<eos>", "<end_of_turn>", "<pad>", "[end of text]"]
START_TOKENS = ["<s>", "<bos>", "<pad>", "<unk>"]
# Any other token of this form is a start token at the very start, and an end token later on.
SPECIAL_TOKEN = r"<[|｜][^<>]*[|｜]>"


def _any_of(texts: list[str]) -> str:
    """Return a pattern that matches any of these texts as it stands."""
    return "|".join(map(re.escape, texts))


def _turn_of(*roles: str) -> str:
    """Return a pattern for the markers that open a turn of one of these roles."""
    return _any_of([marker.replace(ROLE, role) for marker in TURN_MARKERS for role in roles])


_MODELS_TURN = _turn_of("assistant", "Assistant", "model") + r"|\[/INST\]"
_OTHERS_TURN = _turn_of("user", "User", "system", "developer") + r"|\[INST\]"
# `<|end|>` closes a thought only after its own opening. Alone, it is an end token.
_THOUGHT_ENDS = [closing for closing in THOUGHT_MARKERS.values() if closing != "<|end|>"]
_THOUGHT_ENDS.append("...done thinking.")  # Ollama's command line
_THOUGHT_ENDS.append("assistantfinal")  # what is left of the channels without special tokens

MODELS_TURN = re.compile(_MODELS_TURN)
MARKER = re.compile(
    f"(?P<thought_start>{_any_of(list(THOUGHT_MARKERS))})"
    f"|(?P<thought_end>{_any_of(_THOUGHT_ENDS)})"
    f"|(?P<answer_start>{_any_of(ANSWER_MARKERS)})"
    f"|(?P<models_turn>{_MODELS_TURN})"
    f"|(?P<others_turn>{_OTHERS_TURN})"
    f"|(?P<end>{_any_of(END_TOKENS)}|{SPECIAL_TOKEN})"
)
# Some models pad on the left with `</s>`, which then comes before `<s>`.
START_TOKEN = re.compile(rf"\s+|(?:</s>)+\s*<s>|{_any_of(START_TOKENS)}|{SPECIAL_TOKEN}")


def final_words(response: str) -> str | None:
    """Return what the model said in its final turn, or None if that ends inside a thought."""
    turn = _final_turn(_without_start_tokens(response))
    said: list[str] = []
    place = 0
    while marker := MARKER.search(turn, place):
        said.append(turn[place : marker.start()])
        place = marker.end()
        if marker.lastgroup in ("end", "others_turn"):
            return "\n".join(said)
        if marker.lastgroup == "thought_start":
            closing = THOUGHT_MARKERS[marker[0]]
            if (closed_at := turn.find(closing, place)) == -1:
                return None
            place = closed_at + len(closing)
        elif marker.lastgroup == "thought_end":
            said = []  # the chat template opened this thought, before the response began
    return "\n".join([*said, turn[place:]])


def _without_start_tokens(response: str) -> str:
    """Drop the start tokens and the padding that stand before anything else."""
    place = 0
    while token := START_TOKEN.match(response, place):
        marker = MARKER.match(response, place)
        if marker and marker.lastgroup != "end":
            break
        place = token.end()
    return response[place:]


def _final_turn(response: str) -> str:
    """Return the model's last turn, if the response repeats the chat, and otherwise all of it.

    A turn that comes only after the model's end token is no part of the chat. The model ran on.
    """
    first = MARKER.search(response)
    if first and first.lastgroup in ("models_turn", "others_turn"):
        return MODELS_TURN.split(response)[-1]
    return response
