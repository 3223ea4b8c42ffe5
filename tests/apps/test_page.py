"""The page of `solve --html`, in real Chromium."""

import re
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import sparse
from support import REFERENCE, discovered, proved, recursive_search

from innersearch import BestFirst, Controller, Dfs, InputError, explore, solve
from innersearch.cli import main
from innersearch.tokens.explicit import CustomFormat
from innersearch.transformer.weights import HeadWeights

pytestmark = pytest.mark.xdist_group("browser")
HOSTILE = "</script><b>$data<!--"


def test_buttons_keys_and_slider_step_through_the_walk(opened):
    page = opened([("r", "a", 1), ("r", "b", 2), ("a", "c", 0)])
    move = page.locator("#move")
    expect(move).to_have_text("Start at r")
    page.click("#next")
    expect(move).to_have_text("Forward to b")
    expect(page.locator("#token dd")).to_have_text(["r", "b", "1"])
    expect(page.locator("[data-head=forward]")).to_contain_text("edge r → b")
    page.keyboard.press("ArrowRight")
    expect(move).to_have_text("Back to r")
    expect(page.locator("[data-head=backtrack]")).to_contain_text("step 0, at r")
    expect(page.locator("[data-head=visited]")).to_contain_text("step 1, at b")
    page.fill("#slider", "4")
    expect(page.locator(".current text")).to_have_text("c")
    page.keyboard.press("ArrowLeft")
    expect(move).to_have_text("Forward to a")
    page.click("#play")
    expect(page.locator("#count")).to_have_text("Step 6 of 6")


@pytest.mark.parametrize("options", [{"causal": True}, {"policy": "greedy"}, {"goal": "=1+1"}])
def test_names_stay_text(opened, options):
    page = opened([("=1+1", HOSTILE, 1, "<img src=x>")], **options)
    page.click("#next")
    expect(page.locator("#move")).to_contain_text(options.get("goal", HOSTILE))
    assert page.locator("img, script").count() == 2


def test_a_thousand_nodes_keep_the_current_one_in_view(opened):
    page = opened([(n // 3, n + 1, n % 7) for n in range(999)])
    page.fill("#slider", "1200")
    expect(page.locator(".node")).to_have_count(1000)
    expect(page.locator("#tree .current circle")).to_be_in_viewport()
    page.check("#fit")
    page.keyboard.press("End")
    expect(page.locator("#move")).to_have_text("Back to 0")


def test_the_page_shows_every_head_of_a_trained_model(opened):
    page = opened([("r", "a", 1), ("r", "b", 2), ("a", "c", 0)], weights=discovered("dfs"))
    page.click("#next")
    expect(page.locator("#move")).to_have_text("Forward to b")
    expect(page.locator(".head .reads")).to_have_count(4)
    assert "best unvisited child's edge" in page.locator("#heads").text_content()
    expect(page.locator("#token dt")).to_have_text(["parent", "current", "is_state"])


FAMILY = [("r", "a", 5), ("r", "b", 2), ("r", "c", 2), ("a", "d", 1), ("b", "e", 7)]
LARGE = [(f"node {n // 5}", f"node {n + 1}", n % 7) for n in range(251)]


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
    expect(page.locator("#verdict")).to_contain_text("and the teacher as r.")
    expect(page.locator("#answer")).not_to_contain_text("Answer")


def test_the_step_is_in_the_address(opened):
    page = opened(LARGE)
    page.fill("#slider", "39")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("#step=40$"))
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#count")).to_have_text("Step 40 of 502")


def test_the_goal_is_marked_from_the_start_and_its_path_at_the_end(opened):
    page = opened(FAMILY, goal="e")
    expect(page.locator(".goal text")).to_have_text("e")
    expect(page.locator(".goal rect")).to_be_visible()
    expect(page.locator("#tree .solution")).to_have_count(0)
    expect(page.locator("#answer")).to_have_text("Answer: r → b → e")
    page.keyboard.press("End")
    expect(page.locator("#tree .solution text")).to_have_text(["e", "b", "r"])


def test_zoom_and_pan_keep_the_current_node_in_view(opened):
    page = opened(LARGE)
    name = page.locator(".current text")
    page.fill("#slider", "300")
    page.check("#fit")
    small = name.bounding_box()["height"]
    for _ in range(3):
        page.click("#larger")
        expect(name).to_be_in_viewport()
    before = name.bounding_box()
    assert before["height"] > 2 * small
    page.mouse.move(200, 400)
    page.mouse.down()
    page.mouse.move(200, 340, steps=3)
    page.mouse.up()
    assert name.bounding_box()["y"] == pytest.approx(before["y"] - 60, abs=2)


def test_a_search_leads_to_the_step_that_enters_the_node(opened):
    page = opened(LARGE)
    page.fill("#search", "Node 13")
    expect(page.locator("#matches button")).to_have_count(8)
    page.keyboard.press("Enter")
    expect(page.locator("#move")).to_have_text("Forward to node 13")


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


@pytest.mark.parametrize("control", ["#last", "#slider", "#fit", "#search"])
def test_the_keys_work_wherever_the_focus_is(opened, control):
    page = opened(LARGE)
    page.focus(control)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#count")).to_have_text("Step 1 of 502")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Play" if control in ("#last", "#fit") else "Pause")
    expect(page.locator("#fit")).to_be_checked(checked=control == "#fit")
    assert (page.locator("#count").text_content() == "Step 502 of 502") == (control == "#last")


def test_a_phone_leaves_room_for_the_tree_and_for_a_finger(opened):
    page = opened(FAMILY, goal="e", phone=True)
    assert page.locator("#view").bounding_box()["height"] > 0.45 * 640
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#about").evaluate("about => about.scrollWidth <= about.clientWidth")
    for control in page.locator("nav :is(button, label, #slider, #search):visible").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 44
    page.tap("#next")
    expect(page.locator("#move")).to_have_text("Forward to a")
    expect(page.locator("#move")).to_be_in_viewport()
    name = page.locator(".node text", has_text="c").bounding_box()
    page.touchscreen.tap(name["x"], name["y"] + name["height"] / 2 + 20)  # a little below it
    expect(page.locator("#ending")).to_have_text("The walk never enters c (reward: 2).")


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
        CustomFormat(**model.format.arguments(), taught_by=recursive_search), weights=model.weights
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


def test_a_search_prefers_the_same_case_and_says_if_a_node_is_never_entered(opened):
    page = opened([("r", "data", 3), ("r", "Data", 2), ("r", "late", 1)], goal="Data")
    page.fill("#search", "Data")
    page.keyboard.press("Enter")
    expect(page.locator("#move")).to_have_text("Forward to Data")
    page.fill("#search", "late")
    page.keyboard.press("Enter")
    expect(page.locator("#ending")).to_have_text("The walk never enters late (reward: 1).")
    expect(page.locator("#matches")).to_be_empty()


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


def test_the_whole_of_a_large_tree_fills_the_view(opened):
    page = opened(LARGE)
    page.fill("#slider", "300")
    page.check("#fit")
    view = page.locator("#view").bounding_box()
    circles = page.locator("#tree .node circle")
    places = circles.evaluate_all("all => all.map((each) => each.getBoundingClientRect().x)")
    assert 0.7 * view["width"] < max(places) - min(places) < view["width"]
    expect(page.locator("#tree text:visible")).to_have_count(1)
    assert page.locator("#tree .current text").bounding_box()["height"] > 10


def test_the_tree_pans_by_keyboard_and_by_dragging_a_name(opened):
    page = opened([(f"node {n}", f"node {n + 1}", 0) for n in range(40)])
    page.keyboard.press("Shift+ArrowRight")
    assert page.evaluate("view.scrollLeft") == 80
    name = page.get_by_text("node 4", exact=True).last.bounding_box()
    page.mouse.move(name["x"] + 5, name["y"] + 5)
    page.mouse.down()
    page.mouse.move(name["x"] - 55, name["y"] + 5, steps=3)
    page.mouse.up()
    assert page.evaluate("view.scrollLeft") == pytest.approx(140, abs=2)
    expect(page.locator("#count")).to_have_text("Step 0 of 80")


def test_with_the_keyboard_alone_a_choice_closes_the_list_and_back_pauses(opened):
    page = opened(LARGE)
    page.focus("#search")
    page.keyboard.type("node 13")
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator("#matches")).to_be_empty()
    expect(page.locator("#move")).to_have_text("Forward to node 130")
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")
    page.keyboard.press("ArrowLeft")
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
