"""What the page of a walk says, in real Chromium."""

import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import sparse
from support import FAMILY, REFERENCE, discovered, proved, recursive_search

from innersearch import BestFirst, Controller, Dfs, InputError, explore, solve
from innersearch.apps.game24 import play
from innersearch.cli import main
from innersearch.tokens.explicit import TaughtFormat
from innersearch.transformer.weights import HeadWeights
from innersearch.trees.specs import search_of

pytestmark = pytest.mark.xdist_group("browser")
HOSTILE = "</script><b>$data<!--"


@pytest.mark.parametrize("options", [{"causal": True}, {"policy": "greedy"}, {"goal": "=1+1"}])
def test_names_stay_text(opened, options):
    page = opened([("=1+1", HOSTILE, 1, "<img src=x>")], **options)
    page.click("#next")
    expect(page.locator("#move")).to_contain_text(options.get("goal", HOSTILE))
    assert page.locator("img, script").count() == 2


def test_the_page_shows_every_head_of_a_trained_model(opened):
    page = opened([("r", "a", 1), ("r", "b", 2), ("a", "c", 0)], weights=discovered("dfs"))
    page.click("#next")
    expect(page.locator("#move")).to_have_text("Forward to b")
    expect(page.locator(".head .reads")).to_have_count(4)
    expect(page.locator("[data-head='1a'] .reads")).to_contain_text("best unvisited child's edge")
    expect(page.locator("#token dt")).to_have_text(["parent", "current", "is_state"])


def test_a_forward_move_shows_its_rivals_and_a_return_that_none_is_left(opened):
    page = opened(FAMILY)
    page.fill("#slider", "5")
    expect(page.locator("#candidates li")).to_have_text(["a5", "b2 (tied)", "c2 (tied)"])
    expect(page.locator("#candidates .chosen")).to_contain_text("b")
    expect(page.locator("#candidates .visited")).to_have_css("text-decoration-line", "line-through")
    expect(page.locator("#why")).to_contain_text("listed first wins")
    page.fill("#slider", "4")
    expect(page.locator("#why")).to_have_text("Every child of a has been visited, so none is left.")


def test_best_first_shows_the_open_nodes_of_the_whole_tree(opened):
    page = opened(FAMILY, policy="best-first")
    page.fill("#slider", "3")
    expect(page.locator("#candidates li")).to_have_text(["e7", "c2 (tied)", "d1"])
    page.fill("#slider", "4")
    expect(page.locator("#move")).to_have_text("Jump to c")


def test_the_first_wrong_step_is_one_click_away_beside_the_teachers(opened, tmp_path):
    policy = Dfs(nodes=6, dimension=16, reward_bound=1, reward_gap=1)
    Controller(policy).without("route").export(tmp_path / "w")
    page = opened(FAMILY, weights=tmp_path / "w")
    page.click("#wrong")
    expect(page.locator("#verdict")).to_contain_text("The model: Stop.The teacher: Forward to a.")
    expect(page.locator("#verdict")).to_contain_text("Kind of mistake: early stop.")
    expect(page.locator("#count")).to_have_text("Step 1 of 1")
    expect(page.locator(".head:has-text('switched off') b")).to_have_text(["route"])


def test_a_wrong_parent_is_named_and_a_wrong_walk_has_no_answer(opened):
    model = Controller(Dfs(nodes=6, dimension=16, reward_bound=1, reward_gap=1))
    chain = [("r", "a", 2), ("a", "b", 0), ("r", "c", 1)]
    page = opened(chain, weights=model.without("backtrack"), goal="c")
    page.click("#wrong")
    expect(page.locator("#verdict p").first).to_contain_text(
        re.compile("The move is right, but .* and the teacher as r.")
    )
    expect(page.locator("#answer")).not_to_contain_text("Answer")


def test_the_goal_is_marked_from_the_start_and_its_path_at_the_end(opened):
    page = opened(FAMILY, goal="e")
    expect(page.locator(".goal text")).to_have_text("e")
    expect(page.locator(".goal rect")).to_be_visible()
    expect(page.locator("#tree .solution")).to_have_count(0)
    expect(page.locator("#answer")).to_have_text("Answer: r → b → e")
    page.keyboard.press("End")
    expect(page.locator("#tree .solution text")).to_have_text(["e", "b", "r"])


def test_long_names_can_be_told_apart_and_read_whole(opened):
    start = "The quick brown fox jumps over the lazy "
    names = [f"{start}dog", f"{start}cat, {start}owl", f"{start}cat, {start}elk"]
    page = opened([("r", name, -place) for place, name in enumerate(names)])
    assert len(set(page.locator(".node text").all_text_contents())) == 4
    page.click("#next")
    expect(page.locator("#candidates span:first-child")).to_have_text(names)
    page.check("#whole-names")
    assert set(page.locator(".node text").all_text_contents()) == {"r", *names}


def test_there_is_a_legend(opened):
    expect(opened(FAMILY).locator("#legend")).to_contain_text("The current node")


@pytest.mark.parametrize(
    ("weights", "origin"),
    [
        (lambda: None, "Constructed model"),
        (lambda: discovered("best-first"), "Trained model"),
        (lambda: proved("greedy"), "Trained model, proved for this tree"),
        (lambda: Controller.load(discovered("dfs")).perturbed(0.01), "Perturbed model"),
        (lambda: REFERENCE / "seed-0/llama-dfs.safetensors", "Trained model, proved for this tree"),
    ],
)
def test_the_header_says_which_model_walked(opened, weights, origin):
    expect(opened(FAMILY, weights=weights()).locator("#origin")).to_have_text(origin)


def test_an_illegal_jump_is_not_explained_as_if_it_were_right(opened):
    policy = BestFirst(nodes=6, dimension=16, reward_bound=3, reward_gap=1)
    weights = policy.weights()
    value = weights.heads["parent_visited"].value
    # Every edge now looks at the states alike, and so takes its parent for visited.
    to_states = sparse.csr_array(
        50 * np.outer(policy.layout.tokens(is_state=1), policy.layout.tokens(is_memory=1))
    )
    blind = weights.with_head("parent_visited", HeadWeights(to_states, value))
    page = opened(FAMILY, weights=Controller(policy, weights=blind))
    page.click("#wrong")
    expect(page.locator("#verdict")).to_contain_text(
        "The model: Jump to e.The teacher: Forward to a."
    )
    expect(page.locator("#verdict")).to_contain_text("its parent b has not been visited")
    expect(page.locator("#why")).to_be_empty()
    expect(page.locator("#candidates .wanted")).to_contain_text("a")
    page.click("#next")
    expect(page.locator("#verdict")).to_contain_text("not judged")
    expect(page.locator("#why")).to_be_empty()


def test_a_users_teacher_is_not_given_our_reasons(opened):
    model = Controller.load(discovered("dfs"))
    own = Controller(
        TaughtFormat(**model.format.arguments(), search=search_of(recursive_search)),
        weights=model.weights,
    )
    page = opened([("r", "a", 0.5), ("r", "b", 0.2)], weights=own)
    page.click("#next")
    expect(page.locator("#why")).to_have_text("Your teacher makes this move too.")


def test_explore_has_its_page(opened):
    def expand(n):
        return [n + 3, 2 * n] if n < 6 else []

    page = opened(1, expand, score=abs, is_goal=lambda n: n == 7, search=explore)
    page.keyboard.press("End")
    expect(page.locator("#move")).to_have_text("Forward to 7")
    expect(page.locator("#candidates li")).to_have_text(["88", "77"])
    expect(page.locator("[data-head=pick]")).to_contain_text("edge 4 → 7")
    expect(page.locator("[data-head=worst_visited]")).to_contain_text("step 2, at 8")


def test_a_page_replaces_no_other_page(tmp_path):
    (tmp_path / "index.html").write_text("<h1>Mine</h1>")
    with pytest.raises(InputError, match="would overwrite"):
        solve(FAMILY, html=tmp_path / "index.html")
    assert (tmp_path / "index.html").read_text() == "<h1>Mine</h1>"


def test_attention_on_a_nodes_visits_is_added_up(opened):
    page = opened([("r", "a", 2), ("r", "b", 1), *(("a", leaf, leaf) for leaf in range(9))])
    page.fill("#slider", "20")
    expect(page.locator("#move")).to_have_text("Back to r")
    expect(page.locator("[data-head=visited]")).to_contain_text(
        re.compile(r"\d\d% on the 10 steps at a")
    )
    page.fill("#slider", "2")
    expect(page.locator("[data-head=route]")).to_contain_text("the unvisited children's edges")


def exported(tmp_path, change):
    policy = Dfs(nodes=6, dimension=16, reward_bound=1, reward_gap=1)
    Controller(policy, weights=change(policy, policy.weights())).export(tmp_path / "w")
    return tmp_path / "w"


def test_every_head_says_what_it_read_at_every_step(opened):
    page = opened(FAMILY)
    for _ in range(10):
        page.keyboard.press("ArrowRight")
        expect(page.locator(".reads")).to_have_text(
            [re.compile(r"That token read .+ \(\d+%\)\.")] * 4
        )
    expect(page.locator("[data-head=route] .reads")).to_contain_text("all visited edges alike")


def test_a_move_to_a_node_that_is_no_child_is_a_jump(opened):
    page = opened(FAMILY, weights=discovered("best-first"))
    page.evaluate("walk.over_tree = false; show(4)")  # as if a model of DFS had made that move
    expect(page.locator("#move")).to_have_text("Jump to c")


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ({}, "The walk has ended."),
        ({"goal": "e"}, "The walk has ended. It has reached the goal, e."),
        ({"goal": "e", "policy": "greedy"}, "The walk has ended. It missed the goal, e."),
    ],
)
def test_the_last_step_says_how_the_walk_ended(opened, options, ending):
    page = opened(FAMILY, **options)
    expect(page.locator("#ending")).to_be_empty()
    page.keyboard.press("End")
    expect(page.locator("#ending")).to_have_text(ending)


def test_a_wrong_step_between_tied_rewards_says_how_the_tie_was_broken(opened, tmp_path):
    def with_rewards_reversed(policy, weights):
        (first, last), *others = weights.ffns
        signs = 1 - 2 * policy.layout.tokens(reward=1)
        first = first._replace(weight=first.weight.multiply(signs).tocsr())
        return replace(weights, ffns=((first, last), *others))

    page = opened([("r", "a", 2), ("r", "b", 2)], weights=exported(tmp_path, with_rewards_reversed))
    page.click("#play")
    page.click("#wrong")
    expect(page.locator("#verdict")).to_contain_text("tied. The tie was broken by the order")
    expect(page.locator("#verdict")).to_contain_text("puts a first")
    expect(page.locator("#play")).to_have_text("Play")


def test_many_heads_in_three_layers_each_have_their_own_ring(opened, tmp_path):
    def with_idle_heads(policy, weights):
        score, value = weights.heads["route"]
        idle = {f"idle {n}": HeadWeights(score, 0 * value) for n in range(6)}
        ffns = (weights.ffns[0], *weights.ffns)
        return replace(weights, ffns=ffns, layers=(idle, *weights.layers))

    page = opened(FAMILY, weights=exported(tmp_path, with_idle_heads))
    page.click("#next")
    expect(page.locator(".reads")).to_have_count(10)
    rings = page.locator(".head .ring").all()
    assert len({ring.get_attribute("style") for ring in rings}) == 10


def test_game24_has_its_page(opened):
    page = opened(search=lambda html: main(["game24", "4", "5", "6", "10", "--html", str(html)]))
    page.keyboard.press("End")
    expect(page.locator("#move")).to_contain_text(": 24")
    expect(page.locator("#ending")).to_contain_text("has reached the goal")
    answer = page.locator("#answer").text_content().removeprefix("Answer: ").removesuffix(" = 24")
    assert eval(answer) == 24
    assert sorted(map(int, re.findall(r"\d+", answer))) == [4, 5, 6, 10]
    expect(page.locator("#key")).to_contain_text("after the colon the numbers that remain")
    assert not any(
        re.search(r"\d{6}", title) for title in page.locator("g title").all_text_contents()
    )


def test_in_a_notebook_a_solution_shows_its_page(opened):
    page = opened(FAMILY)
    page.goto("about:blank")
    page.set_content(solve([("r", HOSTILE + '"', 1)])._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#next").click()
    expect(frame.locator("#move")).to_have_text(f'Forward to {HOSTILE}"')


def test_the_llamas_page_shows_its_text_its_layers_and_its_search(opened):
    edges = [("home", "park", 5), ("home", "shop", 3), ("shop", "pier", 9), ("shop", "bank", 1)]
    page = opened(edges, weights=REFERENCE / "seed-0/llama-dfs-to-nine.safetensors")
    expect(page.locator("#described")).to_contain_text(re.compile("proved to run.*reward is 9"))
    expect(page.locator("#word")).to_have_text("The model wrote a, its word for home.")
    expect(page.locator("#answer")).to_have_text("Answer: home → shop → pier")
    expect(page.locator("[data-head='1b'] .place")).to_contain_text("layer 3, head 1")
    page.keyboard.press("End")
    expect(page.locator("#written")).to_have_text("a b a c d </s>")
    page.evaluate("document.querySelectorAll('#prompt sup').forEach((head) => head.remove())")
    expect(page.locator("#prompt")).to_have_text("<top> a 0, a b 5, a c 3, c d 9, c e 1 <go>")
    expect(page.locator("#prompt mark", has_text="c d 9")).to_have_count(1)
    expect(page.locator(".goal text")).to_have_text("pier (d)")


def test_the_page_of_a_model_from_reward_claims_no_proof(opened):
    page = opened(FAMILY, weights=REFERENCE / "seed-0/rewarded-llama.safetensors")
    expect(page.locator("#model")).to_contain_text("trained from reward")
    expect(page.locator("#described")).to_contain_text("judged against this search")


def test_greedy_search_that_misses_24_says_that_it_failed(opened):
    page = opened([3, 3, 7, 12], greedy=True, search=play)
    page.keyboard.press("End")
    expect(page.locator("#ending")).to_contain_text("Greedy search has failed")
    expect(page.locator("#answer")).not_to_contain_text("Answer")
