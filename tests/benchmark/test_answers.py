"""The walk that is read from a response, as models write them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, needs_data
from text_support import PROMPT, TREE

from innersearch import TextModel, evaluate
from innersearch.benchmark.answers import answer_in

RIGHT = "a c a b d b a"
WRONG = "a b d b a c a"

# Each holds one answer, which stands for WALK.
FORMS = [
    "WALK",
    "WALK.",
    "```\nWALK\n```",
    "Here it is:\n```text\nWALK\n```\nDone.",
    "It is ```WALK``` I think.",
    "The root is a, so we start there.\n<answer>WALK</answer>",
    "<ANSWER>\n```\nWALK\n```\n</ANSWER>\nRoot: a",
    "So:\n<answer>WALK",
    "**Final answer:** WALK",
    "### Answer\nWALK",
    "A: WALK",
    "walk = [WALK]",
    '{"reason": "best first", "walk": "WALK"}',
    "So the walk is $\\boxed{\\text{WALK}}$, as asked.",
    "Walk: WALK\n\nI hope that helps!",
    "Walk: WALK\n\nok",
    "Walk: WALK\n\nSo the final answer is WALK, where a b d is the longest branch.",
    "Walk: WALK\n\nHere a b d is the longest branch.",
    "<answer>WALK</answer>\nI put it in <answer> tags.",
    "WALK\n```mermaid\ngraph TD\na --> b\n```",
    "WALK\nThe children:\na: b, c\nb: d",
    "WALK\n```\na\n├── c\n└── b\n```",
    "WALK\n```\n  a\n / \\\nb   c\n|\nd\n```",
]
# Each holds a whole response, which stands for TEXT.
WRAPPINGS = [
    "TEXT",
    "TEXT</s> a b",
    "TEXT<|im_end|>\n<|im_start|>user\nAgain.<|im_end|>\n<|im_start|>assistant\na b",
    "TEXT<pad><pad>",
    "TEXT [end of text]",
    "<pad> TEXT</s>",
    f"<s> {PROMPT} TEXT</s>",
    f"</s></s><s> {PROMPT} TEXT</s>",
    f"<|endoftext|><|begin_of_text|>{PROMPT} TEXT<|eot_id|>",
    "<|im_start|>assistant\nTEXT<|im_end|>",
    f"<|im_start|>user\n<answer>k</answer>{PROMPT}<|im_end|>\n<|im_start|>assistant\nTEXT",
    "<start_of_turn>user\nk<end_of_turn><start_of_turn>model\nk<end_of_turn>"
    f"<start_of_turn>user\n{PROMPT}<end_of_turn><start_of_turn>model\nTEXT<end_of_turn>",
    f"<|start_header_id|>user<|end_header_id|>{PROMPT}<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>\n\nTEXT<|eot_id|>",
    f"<s>[INST] {PROMPT} [/INST] TEXT</s>",
    f"<｜begin▁of▁sentence｜>Be brief.<｜User｜>{PROMPT}<｜Assistant｜>TEXT<｜end▁of▁sentence｜>",
    "<think><answer>a b</answer>, then </s>?</think>\nTEXT",
    "<answer>a b</answer></think>TEXT",
    "analysisTry\n<answer>a b</answer>assistantfinalTEXT",
    "[THINK]\na b\n[/THINK]TEXT",
    "<|channel|>analysis<|message|>a b<|end|><|start|>assistant<|channel|>final<|message|>"
    "TEXT<|return|>",
]


def read(response):
    answer = answer_in(response, PROMPT, set("abcd"))
    return answer.failure or " ".join(answer.names)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_each_form_is_read_inside_each_familys_markers(wrapping):
    for form in FORMS:
        assert read(wrapping.replace("TEXT", form).replace("WALK", RIGHT)) == RIGHT, form


@pytest.mark.parametrize(
    "response",
    [
        "a\nc\r\na\nb\nd\nb\na\n",
        "a\n\nc\n\na\n\nb\n\nd\n\nb\n\na",
        "a c a\nb d b a",
        "a, c, a, b, d, b, a",
        "a -> c --> a ➔ b → d=>b->a",
        r"$a \to c \rightarrow a \to b \to d \to b \to a$",
        "```a\nc a b d b a```",
        "['a', 'c', 'a', 'b', 'd', 'b', 'a']",
        json.dumps({"walk": RIGHT.split()}, indent=1),
        "- a\n- c\n- a\n- b\n- d\n- b\n- a",
        "1. a\n2. c\n3. a\n4. b\n5. d\n6. b\n7. a",
        "\n".join(f"**Step {step}:** {name}" for step, name in enumerate(RIGHT.split())),
        "**a c a b d b a**",
    ],
)
def test_names_may_be_parted_in_any_way(response):
    assert read(response) == RIGHT


@pytest.mark.parametrize(
    ("response", "result"),
    [
        (None, "no answer"),
        (f"<think>\n```\n{RIGHT}\n```\nBut", "no answer"),
        (f"{RIGHT}\n<think>Or", "no answer"),
        (f"<|channel|>analysis<|message|>{RIGHT}", "no answer"),
        ("", ""),
        (f"<think>{RIGHT}</think>", ""),
        (f"</s>{RIGHT}", ""),
        (f"{RIGHT}\n<answer></answer>", ""),
        (f"{RIGHT}\n<answer>I give up</answer>", "unreadable"),
        (f"I think that {RIGHT} is right.", "unreadable"),
        (f"{RIGHT}\n\nWait, the correct walk is {WRONG}.", "unreadable"),
        (f"Draft: {RIGHT}\n\nFinal answer: a b (2 steps)", "unreadable"),
        (f"Draft: {RIGHT}\n\nFinal answer:", "unreadable"),
        (f"Draft: {RIGHT}\n\n\\boxed{{22}}", "unreadable"),
        (f"{RIGHT} <error>", "unreadable"),
        ("a c a b d b a\u0301", "unreadable"),
        (f"{RIGHT}<unk>", "unreadable"),
        (f"a b</s><think>x</think>{RIGHT}", "a b"),
        (f"{RIGHT}\nNo:\nx y z", "x y z"),
        (f"{RIGHT}\nNo:\na c zz", "a c zz"),
        (f"<answer>{WRONG}</answer>\n{RIGHT}", WRONG),
    ],
)
def test_a_right_walk_that_is_not_the_final_answer_is_not_read(response, result):
    assert read(response) == result


PLACES = ["WALK", "```\nWALK\n```", "<answer>WALK</answer>", "Try: WALK", "\\boxed{WALK}"]
PLACES += ["<think>\nWALK\n</think>", "Perhaps WALK would do.", "WALK</s>", "Wait.", "<think>"]


@settings(max_examples=500)
@given(
    st.lists(st.tuples(st.sampled_from(PLACES), st.booleans()), min_size=1, max_size=6),
    st.sampled_from(WRAPPINGS),
)
def test_swapping_the_right_walk_and_a_wrong_one_swaps_what_is_read(parts, wrapping):
    def response(one, other):
        texts = [place.replace("WALK", one if is_one else other) for place, is_one in parts]
        return wrapping.replace("TEXT", "\n\n".join(texts))

    first, second = read(response(RIGHT, WRONG)), read(response(WRONG, RIGHT))
    assert second == {RIGHT: WRONG, WRONG: RIGHT}.get(first, first)
    assert first in (RIGHT, WRONG, "", "no answer", "unreadable")


@needs_data
def test_the_responses_of_chat_models_get_their_verdicts():
    cases = list(map(json.loads, (DATA / "faults/responses.jsonl").read_bytes().splitlines()))
    assert {case["prompt"] for case in cases} == {PROMPT}
    for case in cases:
        result = evaluate(TextModel(lambda _, case=case: case["response"]), [TREE])
        assert result.table["mistake"][0] == case["right_mistake"], case["case"]
