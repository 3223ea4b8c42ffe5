"""Plain rules beside ours keep Snakemake's triggers, and our results keep their provenance's."""

import os
import re
import signal
import subprocess
import sys

import pytest
from support import ROOT, planned

WHOLE, COPY = "results/smoke/seed-0/whole.csv", "mine/copy.txt"


@pytest.fixture
def plain(toy):
    toy.add_plain_rules()
    return toy


def test_a_result_that_only_a_plain_rule_asks_for_is_made_remade_and_never_lost(plain):
    plain.run(COPY)
    plain.settings["trials"] = 7
    plain.run(COPY)
    assert " 7)" in (plain.folder / COPY).read_text()

    (plain.folder / WHOLE).write_text("edited")
    plain.run(COPY, "--forceall")
    assert (plain.folder / "results/smoke/set-aside-1/seed-0/whole.csv").read_text() == "edited"
    assert "Nothing to be done" in plain.run(COPY).stdout


def test_a_plain_rule_keeps_snakemakes_triggers_and_remakes_what_rests_on_it(plain):
    plain.run()
    plain.edit_plain_rule("last")
    assert planned(plain.run().stdout) == {"plain_after": 1}
    plain.edit_plain_rule("first")
    assert set(planned(plain.run().stdout)) == {"plain_before", "toy_captioned", "plain_after"}
    assert re.match(r"last--\n.*first--", (plain.folder / COPY).read_text())


def test_a_plain_rule_that_was_killed_is_incomplete(plain):
    run, _ = plain.start("plain")
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    assert "seem to be incomplete" in plain.run(check=False).stdout
    plain.run("users", "--rerun-incomplete")
    assert "first-" in (plain.folder / COPY).read_text()


def test_a_plain_rule_notices_a_result_that_has_changed_but_looks_old(plain):
    plain.run()
    plain.settings["trials"] = 7
    plain.run("figures/smoke/captioned.png")
    os.utime(plain.folder / "figures/smoke/captioned.png", (1e9, 1e9))
    plain.run()
    assert " 7)" in (plain.folder / COPY).read_text()


def test_a_checkpoint_may_choose_our_results(toy):
    (toy.rules / "users.smk").write_text(
        'checkpoint choose:\n    output: "mine/seed"\n    shell: "echo 3 > {output}"\n'
        "def chosen(wildcards):\n"
        "    seed = int(open(checkpoints.choose.get().output[0]).read())\n"
        '    return f"results/smoke/seed-{seed}/whole.csv"\n'
        "rule chosen_seed:\n    input: chosen\n"
    )
    toy.run("chosen_seed")
    assert "(3, 1, 1)" in (toy.folder / "results/smoke/seed-3/whole.csv").read_text()


def test_a_plain_rule_may_take_the_place_of_ours(toy):
    toy.run()
    ours = (toy.folder / WHOLE).read_text()
    (toy.rules / "users.smk").write_text(
        "ruleorder: other > toy_whole\n"
        f'rule other:\n    output: "{WHOLE}"\n    shell: "echo theirs > {{output}}"\n'
    )
    toy.run()
    assert "theirs" in (toy.folder / "figures/smoke/picture.png").read_text()
    assert (toy.folder / "results/smoke/set-aside-1/seed-0/whole.csv").read_text() == ours


@pytest.mark.parametrize("path", [f"./{WHOLE}", f"{{folder}}/{WHOLE}"])
def test_another_spelling_of_a_result_is_refused(toy, path):
    (toy.folder / WHOLE).parent.mkdir(parents=True)
    (toy.folder / WHOLE).write_text("stale")
    (toy.rules / "users.smk").write_text(
        f'rule users:\n    input: "{path.format(folder=toy.folder)}"\n'
    )
    refused = toy.run("users", check=False)
    assert (refused.returncode, f" as {WHOLE}" in refused.stdout) == (2, True)


def own_snakefile(folder, text, *arguments):
    (folder / "Snakefile").write_text(text.replace("path/to/innersearch", str(ROOT)))
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_documented_snakefile_with_hooks_and_settings_of_its_own(tmp_path):
    page = (ROOT / "docs/workflow.md").read_text(encoding="utf-8")
    documented = re.findall(r"```snakemake\n(.*?)```", page, re.DOTALL)[0]
    (tmp_path / "own.yaml").write_text("use: smoke\nseparation: {trials: 7}\nword: a\n")
    text = f'configfile: "own.yaml"\n{documented}\nonstart:\n    print("word", config["word"])\n'
    finished = own_snakefile(tmp_path, text, "--config", "word=b")
    assert (finished.returncode, finished.stdout) == (0, "word b\n"), finished.stderr
    lines = (tmp_path / "mine/smoke/seed-0/head.csv").read_text().splitlines()
    assert [line.split(",")[2] for line in lines] == ["trials", "7", "7"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('module ours:\n    snakefile: "{}"\nuse rule * from ours\n', "use include:"),
        ('include: "{}"\nconfigfile: "own.yaml"\nrule x:\n    input: []\n', "before include:"),
    ],
)
def test_other_ways_to_use_our_snakefile_get_one_line(tmp_path, text, advice):
    (tmp_path / "own.yaml").write_text("use: smoke\n")
    refused = own_snakefile(tmp_path, text.format("path/to/innersearch/Snakefile"))
    assert refused.returncode == 2
    assert advice in refused.stderr.splitlines()[-1]


def test_the_reference_is_a_source_and_no_variant(tmp_path):
    stored = tmp_path / "results/reference/seed-0/learning.csv"
    stored.parent.mkdir(parents=True)
    stored.write_text("stored")
    text = 'include: "path/to/innersearch/Snakefile"\nrule mine:\n    input: "{}"\n'
    finished = own_snakefile(tmp_path, text.format(stored.relative_to(tmp_path)))
    assert "Nothing to be done" in finished.stderr
