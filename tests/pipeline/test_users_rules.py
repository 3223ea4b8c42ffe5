"""Plain rules beside ours keep Snakemake's triggers, and our results keep their provenance's."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from support import ROOT, code_blocks, planned

from innersearch.tables import provenance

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
    assert f"{WHOLE} was changed" in plain.run(COPY, check=False).stdout
    assert (plain.folder / WHOLE).read_text() == "edited"


def test_a_plain_rule_keeps_snakemakes_triggers_and_remakes_what_rests_on_it(plain):
    plain.run()
    plain.edit_plain_rule("last")
    assert planned(plain.run().stdout) == {"plain_after": 1}
    plain.edit_plain_rule("first")
    assert set(planned(plain.run().stdout)) == {"plain_before", "toy_captioned", "plain_after"}
    assert re.match(r"last--\n.*first--", (plain.folder / COPY).read_text())


def test_a_plain_rule_that_was_killed_runs_again(plain):
    run, _ = plain.start("plain")
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    plain.run()
    assert "first-" in (plain.folder / COPY).read_text()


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
    (toy.rules / "users.smk").write_text(
        "ruleorder: other > toy_whole\n"
        f'rule other:\n    output: "{WHOLE}"\n    shell: "echo theirs > {{output}}"\n'
    )
    toy.run()
    assert "theirs" in (toy.folder / "figures/smoke/picture.png").read_text()
    assert "Nothing to be done" in toy.run().stdout


@pytest.mark.parametrize(
    "path",
    [
        f"./{WHOLE}",
        f"{{folder}}/{WHOLE}",
        f"../work/{WHOLE}",
        "results/smoke//seed-0/whole.csv",
        "results/smoke/seed-0/../seed-0/whole.csv",
        "mine/linked folder/seed-0/whole.csv",
        "mine/linked.txt",
        "../outside.txt",
    ],
)
def test_another_spelling_of_a_result_is_refused(toy, path):
    (toy.folder / WHOLE).parent.mkdir(parents=True)
    (toy.folder / WHOLE).write_text("stale")
    (toy.folder / "mine").mkdir()
    (toy.folder / "mine/linked folder").symlink_to("../results/smoke")
    (toy.folder / "mine/linked.txt").symlink_to("linked folder/seed-0/whole.csv")
    (toy.folder / "mine/odd {name").symlink_to("../results")
    (toy.home / "outside.txt").symlink_to("work/mine/linked.txt")
    (toy.rules / "users.smk").write_text(
        f'rule users:\n    input: "{path.format(folder=toy.folder)}"\n'
    )
    refused = toy.run("users", check=False)
    assert (refused.returncode, f" as {WHOLE}" in refused.stdout) == (2, True), refused.stdout


@pytest.mark.parametrize("linked", ["results", "results/smoke"])
def test_results_on_another_disk_are_made_and_refused_by_their_real_path(toy, linked):
    disk = toy.home / "disk"
    disk.mkdir()
    (toy.folder / linked).parent.mkdir(parents=True)
    (toy.folder / linked).symlink_to(disk)
    toy.run()
    refused = toy.run((toy.folder / WHOLE).resolve(), check=False)
    assert (refused.returncode, f" as {WHOLE}" in refused.stdout) == (2, True)


def test_a_users_own_files_may_have_any_spelling_and_their_rule_may_link_to_a_result(toy):
    (toy.home / "data.txt").write_text("data")
    (toy.rules / "users.smk").write_text(
        "ruleorder: link > result_by_another_path\n"
        'rule link:\n    input: "results/smoke/seed-{seed}/whole.csv", "../data.txt"\n'
        '    output: "mine/{seed}.csv"\n    shell: "ln -s ../{input[0]} {output}"\n'
    )
    toy.run("mine/0.csv")
    toy.settings["trials"] = 7
    toy.run("mine/0.csv")
    assert " 7)" in (toy.folder / "mine/0.csv").read_text()


def own_snakefile(folder, text, *arguments):
    (folder / "Snakefile").write_text(text.replace("path/to/innersearch", str(ROOT)))
    command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.stages
def test_the_documented_snakefile_with_hooks_and_settings_of_its_own(tmp_path):
    page = (ROOT / "docs/workflow.md").read_text(encoding="utf-8")
    documented = re.findall(r"```snakemake\n(.*?)```", page, re.DOTALL)[0]
    (tmp_path / "own.yaml").write_text("use: smoke\nseparation: {trials: 7}\nword: a\n")
    text = f'configfile: "own.yaml"\n{documented}\nonstart:\n    print("word", config["word"])\n'
    finished = own_snakefile(tmp_path, text, "--config", "word=b")
    assert (finished.returncode, finished.stdout) == (0, "word b\n"), finished.stderr
    lines = (tmp_path / "mine/smoke/seed-0/head.csv").read_text().splitlines()
    assert [line.split(",")[2] for line in lines] == ["trials", "7", "7"]


def test_settings_that_come_after_the_include_are_refused(tmp_path):
    (tmp_path / "own.yaml").write_text("use: smoke\n")
    text = 'include: "path/to/innersearch/Snakefile"\nconfigfile: "own.yaml"\n'
    refused = own_snakefile(tmp_path, text, "sweep")
    assert (refused.returncode, "before include:" in refused.stderr) == (2, True)


@pytest.mark.stages
@pytest.mark.parametrize("prefix", ["", "theirs/"])
def test_the_documented_module_keeps_our_results_fresh(tmp_path, prefix):
    documented = code_blocks(ROOT / "docs/workflow.md", "snakemake")[-1]
    text = documented.replace(
        "    config:", f'    prefix: "{prefix}"\n' * bool(prefix) + "    config:"
    )
    table = tmp_path / f"{prefix}results/smoke/summary.csv"
    small = ["use=smoke", "train={sizes: 1, passes: 1}"]
    for trials in (7, 8):
        config = ["--config", *small, f"separation={{trials: {trials}}}"]
        finished = own_snakefile(tmp_path, text, str(table.relative_to(tmp_path)), *config)
        assert finished.returncode == 0, finished.stderr
        assert provenance.read(table)["settings"]["separation.trials"] == trials
        shutil.rmtree(tmp_path / ".snakemake")
    assert set(planned(finished.stderr)) == {
        "innersearch_separation_table",
        "innersearch_summary_table",
    }
    again = own_snakefile(tmp_path, text, "innersearch_separation", *config)
    assert "Nothing to be done" in again.stderr


def test_a_module_with_a_prefix_refuses_another_spelling(tmp_path):
    usual = "theirs/results/smoke/seed-0/separation.csv"
    documented = code_blocks(ROOT / "docs/workflow.md", "snakemake")[-1]
    text = documented.replace("    config:", '    prefix: "theirs/"\n    config:')
    text += f'\nrule mine:\n    input: "../{tmp_path.name}/{usual}"\n'
    refused = own_snakefile(tmp_path, text, "mine", "--config", "use=smoke")
    assert (refused.returncode, f" as {usual}" in refused.stderr) == (2, True), refused.stderr


def test_a_module_from_git_is_told_which_snakefile_to_name(tmp_path):
    repository = tmp_path / "repository"
    repository.mkdir()
    shutil.copy(ROOT / "Snakefile", repository)
    for command in ("init", "add .", "commit -m rules", "tag v1"):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run([*git, *command.split()], cwd=repository, check=True, capture_output=True)
    documented = code_blocks(ROOT / "docs/workflow.md", "snakemake")[-1]
    source = f'gitfile("{repository}", path="Snakefile", tag="v1")'
    refused = own_snakefile(tmp_path, documented.replace('"path/to/innersearch/Snakefile"', source))
    assert (refused.returncode, "packaged/Snakefile" in refused.stderr) == (2, True), refused.stderr


def test_the_reference_is_a_source_and_no_variant(tmp_path):
    stored = tmp_path / "results/reference/seed-0/learning.csv"
    stored.parent.mkdir(parents=True)
    stored.write_text("stored")
    text = 'include: "path/to/innersearch/Snakefile"\nrule mine:\n    input: "{}"\n'
    finished = own_snakefile(tmp_path, text.format(stored.relative_to(tmp_path)))
    assert "Nothing to be done" in finished.stderr
