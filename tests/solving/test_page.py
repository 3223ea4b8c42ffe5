"""The page of `solve --html`, in real Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import discovered

from innersearch import solve

CHROMIUM = (
    shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
)
pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed"),
    pytest.mark.xdist_group("browser"),
]
HOSTILE = "</script><b>$data<!--"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    page, problems, path = browser.new_context(offline=True).new_page(), [], tmp_path / "walk.html"
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request))

    def open_walk(edges, **options):
        solve(edges, html=path, **options)
        page.goto(path.as_uri())
        return page

    yield open_walk
    assert not problems


def test_buttons_keys_and_slider_step_through_the_walk(opened):
    page = opened([("r", "a", 1), ("r", "b", 2), ("a", "c", 0)])
    move = page.locator("#move")
    expect(move).to_have_text("Start at r")
    page.click("#next")
    expect(move).to_have_text("Forward to b")
    expect(page.locator("#token dd")).to_have_text(["r", "b", "1"])
    expect(page.locator(".head", has_text="forward")).to_contain_text("edge r → b")
    page.keyboard.press("ArrowRight")
    expect(move).to_have_text("Back to r")
    expect(page.locator(".head", has_text="backtrack")).to_contain_text("step 0, at r")
    expect(page.locator(".head", has_text="visited")).to_contain_text("step 1, at b")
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
    expect(page.locator(".current circle")).to_be_in_viewport()
    page.check("#fit")
    page.keyboard.press("End")
    expect(page.locator("#move")).to_have_text("Back to 0")


def test_the_page_shows_every_head_of_a_trained_model(opened):
    page = opened([("r", "a", 1), ("r", "b", 2), ("a", "c", 0)], weights=discovered("dfs"))
    page.click("#next")
    expect(page.locator("#move")).to_have_text("Forward to b")
    expect(page.locator(".head")).to_have_count(6)
