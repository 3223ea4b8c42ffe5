"""Snakemake's report, as real Chromium displays it."""

import html
import sys
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
import pytest
from playwright.sync_api import expect
from support import ROOT, snakemake

from innersearch.experiments.catalogue import TABLES
from innersearch.pipeline.config import load_plan
from innersearch.pipeline.report import IN_PLAIN_WORDS, changed_settings
from innersearch.tables.keys import look_up

pytestmark = pytest.mark.xdist_group("workflow")


@pytest.fixture(scope="module")
def report(everything, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    snakemake(everything, "everything", "--report", path)
    return path


def displayed(browser, report, width=1366):
    size = {"width": width, "height": 768}
    page = browser.new_context(offline=True, viewport=size).new_page()
    page.goto(report.as_uri())
    expect(page.locator(".prose")).to_be_visible()
    expect(page.locator(".system-message, .problematic")).to_have_count(0)  # docutils' errors
    return page


def row_of(page, section, title):
    page.locator("nav").get_by_text("Variant smoke").click()
    page.locator("nav").get_by_text(section, exact=True).click()
    return page.locator("nav tr", has_text=title)


def test_it_opens_on_figure_1_and_each_verdict(browser, report, everything):
    page = displayed(browser, report)
    title = "innersearch: Internal Tree Search Execution in Transformers"
    expect(page.get_by_role("heading", name=title)).to_be_in_viewport()
    expect(page.locator(".heading + .notice")).to_contain_text("verdicts are not our findings")
    expect(page.locator(".notice details")).to_contain_text("sweep.levels = 3 (ours is 4)")
    expect(page.locator(".prose code")).to_have_count(0)  # Snakemake's style adds backticks
    figure = page.get_by_alt_text("Figure 1")
    expect(figure).to_be_in_viewport(ratio=1)
    assert figure.evaluate("image => image.naturalWidth") > 500
    claims = pd.read_csv(everything / "results/smoke/claims.csv")
    lines = [
        f"{row.claim}: {row.verdict}. {IN_PLAIN_WORDS[row.verdict]} {row.paper}"
        for row in claims.itertuples()
    ]
    expect(page.locator(".findings summary")).to_have_text(lines)
    reproduced = (claims["verdict"] == "reproduced").sum()
    expect(
        page.get_by_text(f"other settings, this run reproduces {reproduced} of 14")
    ).to_be_in_viewport()
    page.locator(".findings summary").first.click()
    expect(page.get_by_text(claims["measured"][0])).to_be_visible()

    expect(page.locator(".findings")).not_to_contain_text("not in this report")
    for claim, link, caption in [
        ("Lemma C.2", "entropy, seed 0", TABLES["entropy"].shows),
        ("Theorem 5.1", "the chance that a walk fails", "Each dot is a model"),
    ]:
        verdict = page.locator(".findings details", has=page.get_by_text(claim, exact=True))
        verdict.locator("summary").click()
        verdict.get_by_role("link", name=link).click()
        expect(page.locator("nav .prose")).to_contain_text(caption)


def test_the_settings_and_not_the_name_decide_whether_the_findings_are_ours():
    def changed(variant, **changes):
        plan = load_plan(ROOT / "config.yaml", {"variants": {variant: changes}})
        return changed_settings(plan.settings(variant))

    assert changed("paper") == changed("mine", game24={"puzzles": 2}) == []
    assert changed("paper", train={"passes": 2}) == ["train.passes = 2 (ours is 1)"]


def test_a_phone_shows_the_same_first_and_then_any_figure(browser, report):
    page = displayed(browser, report, width=375)
    expect(page.locator(".notice")).to_be_in_viewport(ratio=1)
    expect(page.get_by_alt_text("Figure 1")).to_be_in_viewport(ratio=1)
    box = page.locator(".findings summary").first.bounding_box()
    assert box["x"] + box["width"] <= 375
    row_of(page, "Figures", "Figure 1: a constructed").locator("a").first.click()
    expect(page.locator(".findings")).to_have_count(0)
    assert page.locator("#app .grow > div > img").bounding_box()["width"] > 300


def test_a_caption_explains_the_legend_and_gives_the_settings(browser, report):
    page = displayed(browser, report)
    row_of(page, "Figures", "Figure 1: a constructed").locator("a").last.click()
    expect(page.locator("nav .prose")).to_contain_text('"Model alone" leaves that')
    *_, papers, ours = (
        " ".join(text.split()) for text in page.locator("nav .prose p").all_text_contents()
    )
    assert papers.startswith("Settings that the paper states")
    assert papers.endswith("sweep.gap = 1.0; train.branching = 3; train.problem = dfs")
    for text in (
        "sweep.samples = 3 (the paper has 30)",
        "train.passes = 1;",
        "train.sizes = [4, 16]",
    ):
        assert text in ours
    assert "figures/smoke/theorems.png" in page.evaluate("Object.keys(results)")
    captions = page.evaluate("Object.values(results).map((result) => result.caption)")
    assert all("Settings that we chose" in each and "system-mess" not in each for each in captions)
    for path, caption in zip(page.evaluate("Object.keys(results)"), captions, strict=True):
        if path.endswith(".csv"):
            shows = look_up(TABLES, Path(path)).shows
            assert shows, path
            assert shows in html.unescape(caption), path


def test_a_table_and_a_pdf_can_be_downloaded(browser, report, everything):
    page = displayed(browser, report)
    with page.expect_download() as table:
        row_of(page, "Tables", "learning, seed 0").locator("a").first.click()
    stored = everything / "results/smoke/seed-0/learning.csv"
    assert Path(table.value.path()).read_bytes() == stored.read_bytes()

    page = displayed(browser, report)
    row = row_of(page, "Figures", "Figure 1: a constructed")
    page.locator("nav").get_by_text("PDF", exact=True).click()
    row.locator("a").first.click()
    with urlopen(page.locator("iframe").get_attribute("src")) as shown:
        assert shown.read() == (everything / "figures/smoke/figure1.pdf").read_bytes()


def test_it_holds_no_path_of_this_machine(report, everything):
    text = report.read_text()
    assert not [path for path in (ROOT, everything.parent, sys.prefix) if str(path) in text]


def test_verdicts_of_other_settings_are_not_shown(browser, everything, tmp_path):
    path = tmp_path / "report.html"
    snakemake(everything, "trees", "--report", path, config=["train={passes: 2}"])
    page = displayed(browser, path)
    expect(page.locator(".findings summary, .findings img")).to_have_count(0)
    expect(page.locator(".findings")).to_contain_text("not been checked with the present settings")
