"""Moving through the page of a walk with mouse, keys and finger, in real Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from support import FAMILY, LARGE

from innersearch import Controller, Dfs

pytestmark = pytest.mark.xdist_group("browser")


@pytest.mark.quick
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


def test_a_thousand_nodes_keep_the_current_one_in_view(opened):
    page = opened([(n // 3, n + 1, n % 7) for n in range(999)])
    page.fill("#slider", "1200")
    expect(page.locator(".node")).to_have_count(1000)
    expect(page.locator("#tree .current circle")).to_be_in_viewport()
    page.check("#fit")
    page.keyboard.press("End")
    expect(page.locator("#move")).to_have_text("Back to 0")


def test_the_step_is_in_the_address(opened):
    page = opened(LARGE)
    page.fill("#slider", "39")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("#step=40$"))
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#count")).to_have_text("Step 40 of 502")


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


@pytest.mark.parametrize(("edges", "goal"), [(LARGE, None), (FAMILY, "e")])
def test_a_phone_leaves_room_for_the_tree(opened, edges, goal):
    page = opened(edges, goal=goal, phone=True)
    assert page.locator("#view").bounding_box()["height"] > 0.45 * 640
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#about").evaluate("about => about.scrollWidth <= about.clientWidth")


def test_a_phone_leaves_room_for_a_finger(opened):
    page = opened(FAMILY, goal="e", phone=True)
    for control in page.locator("nav :is(button, label, #slider, #search):visible").all():
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 44
    page.tap("#next")
    expect(page.locator("#move")).to_have_text("Forward to a")
    expect(page.locator("#move")).to_be_in_viewport()
    name = page.locator(".node text", has_text="c").bounding_box()
    page.touchscreen.tap(name["x"], name["y"] + name["height"] / 2 + 20)  # a little below it
    expect(page.locator("#sought")).to_contain_text("The walk never enters c (reward: 2),")


def test_a_search_prefers_the_same_case_and_says_if_a_node_is_never_entered(opened):
    page = opened([("r", "data", 3), ("r", "Data", 2), ("r", "late", 1)], goal="Data")
    page.fill("#search", "Data")
    page.keyboard.press("Enter")
    expect(page.locator("#move")).to_have_text("Forward to Data")
    page.fill("#search", "late")
    page.keyboard.press("Enter")
    expect(page.locator("#sought")).to_contain_text("The walk never enters late (reward: 1),")
    expect(page.locator("#matches")).to_be_empty()
    expect(page.locator("#tree .sought")).to_have_count(1)
    page.click("#back")
    expect(page.locator("#sought")).to_be_hidden()
    expect(page.locator("#tree .sought")).to_have_count(0)


def test_a_finger_drags_the_slider_away_from_the_first_wrong_step(opened):
    policy = Dfs(nodes=6, dimension=16, reward_bound=1, reward_gap=1)
    page = opened(FAMILY, weights=Controller(policy).without("backtrack"), phone=True)
    page.tap("#wrong")
    step, last = page.evaluate("[shown, lastStep]")
    box = page.locator("#slider").bounding_box()
    thumb, y = box["x"] + 8 + (box["width"] - 16) * step / last, box["y"] + box["height"] / 2
    screen = page.context.new_cdp_session(page)
    for place, x in enumerate(np.linspace(thumb, box["x"], 6)):
        kind = "touchMove" if place else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert step > 0
    expect(page.locator("#count")).to_have_text(f"Step 0 of {last}")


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
