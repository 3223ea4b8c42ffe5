"""No flag of Snakemake loses a result or builds on a stale one."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from support import ROOT, contents, planned, snakemake

from innersearch.errors import InputError
from innersearch.pipeline import launch
from innersearch.pipeline.bridge.arguments import read_plan
from innersearch.pipeline.bridge.internals import Workflow
from innersearch.pipeline.bridge.slips import refuse_repeated_options

WHOLE, PICTURE = "results/smoke/seed-0/whole.csv", "figures/smoke/picture.png"


def test_allowed_rules_work_only_if_no_other_rule_is_needed(toy):
    toy.run()
    toy.settings["trials"] = 7
    before = contents(toy.folder)
    refused = toy.run("toy", "--allowed-rules", "toy", "toy_picture", check=False)
    assert (refused.returncode, contents(toy.folder)) == (2, before)
    assert "leaves out toy_whole" in refused.stdout.splitlines()[-1]
    toy.run("toy", "--allowed-rules", "toy_whole", "toy_picture")
    assert " 7)" in (toy.folder / PICTURE).read_text()


def test_the_last_batch_remakes_what_earlier_ones_left_stale(toy):
    toy.settings["seeds"] = [0, 1]
    first = toy.run("toy", "--batch", "toy_picture=1/2").stdout
    assert planned(first) == {"toy_part": 1, "toy_whole": 1}
    toy.settings["trials"] = 7
    toy.run("toy", "--batch", "toy_picture=2/2")
    assert (toy.folder / PICTURE).read_text().count(" 7)") == 2


def test_asking_for_a_missing_log_loses_nothing(toy):
    toy.run()
    before, log = contents(toy.folder), "logs/smoke/seed-0/whole.log"
    (toy.folder / log).unlink()
    toy.run(log)
    assert (contents(toy.folder), (toy.folder / log).exists()) == (before, True)


def test_what_cannot_be_vouched_for_is_drawn_but_not_deleted(toy):
    toy.run()
    (toy.folder / WHOLE).write_text("edited")
    (toy.folder / "figures/smoke/picture.provenance.json").unlink()
    assert "toy_whole" in toy.run("toy", "--dag").stdout
    assert f"{WHOLE} is kept" in toy.run("toy", "--delete-all-output").stdout
    left = {path.name for path in contents(toy.folder) if path.suffix != ".json"}
    assert left == {"whole.csv", "picture.png", "picture.pdf"}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--all-temp"], "--all-temp would delete"),
        (["-R", "sweep_table", "--forcerun=figure1"], "only the last --forcerun"),
    ],
)
def test_a_flag_that_cannot_work_is_refused_in_one_line(tmp_path, arguments, advice):
    refused = snakemake(tmp_path, *arguments, check=False)
    assert refused.returncode == 2
    assert advice in refused.stdout.splitlines()[-1]


def test_a_storage_provider_is_refused_in_one_line():
    workflow = MagicMock()  # the real option needs a plugin
    workflow.modifier.parent_modifier = None
    workflow.storage_settings.default_storage_provider = "s3"
    with pytest.raises(InputError, match="needs a shared file system"):
        Workflow(workflow)


@pytest.mark.parametrize(
    "line", ["--configfile a --configfiles b", "-C a=1 -Cseeds=1", "-U a -n --until b"]
)
def test_a_list_is_not_dropped_for_a_later_one(line):
    refuse_repeated_options(["--force", *line.split()[:2]])
    with pytest.raises(InputError, match="put all values after one"):
        refuse_repeated_options(line.split())


@pytest.mark.parametrize(
    ("entries", "name"),
    [
        (["seeds=1", "seeds=2"], "seeds"),
        (["sweep={gap: 1}", "sweep={gap: 2, samples: 2}"], "sweep.gap"),
    ],
)
def test_a_value_is_not_dropped_for_a_later_one(monkeypatch, entries, name):
    monkeypatch.setattr("sys.argv", ["snakemake"])
    workflow = SimpleNamespace(is_main_process=True, config_arguments=entries)
    with pytest.raises(InputError, match=f"gives {name} twice"):
        read_plan(ROOT / "config.yaml", workflow)


@pytest.mark.parametrize("given", [["--profile", "profiles/slurm"], ["--profile=profiles/slurm"]])
def test_the_slurm_profile_is_found_from_any_folder(tmp_path, monkeypatch, given):
    commands = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.execv", lambda _, command: commands.append(command))
    launch.launch(given)
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    launch.launch(given)
    assert commands[0][-1].endswith(str(ROOT / "profiles/slurm"))
    assert commands[1][-1] == given[-1]
