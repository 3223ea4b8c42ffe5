"""A result's own provenance decides whether it is remade. The toy stage keeps these quick."""

import json
import os
import re
import shutil

import pytest
from support import contents, planned, snakemake

from innersearch.errors import InputError
from innersearch.pipeline.job import load
from innersearch.tables import provenance

WHOLE = "results/smoke/seed-0/whole.csv"
RECORD = "results/smoke/seed-0/whole.provenance.json"
PICTURE = "figures/smoke/picture.png"


def test_a_failure_is_not_forgotten(toy):
    toy.run()
    toy.settings["samples"] = 4
    for _ in range(2):
        assert toy.run(TOY_FAILS="part", check=False).returncode == 1
    toy.run()
    assert "(0, 1, 2)" in (toy.folder / "figures/smoke/picture.png").read_text()


def test_a_copy_is_kept_where_it_is_right_and_remade_where_it_is_not(toy):
    toy.run()
    other = toy.home / "elsewhere"
    for kind in ("results", "figures"):  # under another variant's name, even
        shutil.copytree(toy.folder / kind / "smoke", other / kind / "paper")
    assert "Nothing to be done" in toy.run(folder=other, config=["use=paper"]).stdout

    toy.settings |= {"trials": 7, "seeds": [0, 1]}
    before = contents(other)
    dry = toy.run("toy", "--dry-run", folder=other, config=["use=paper"]).stdout
    assert contents(other) == before
    assert "because separation.trials has changed from 10 to 7" in dry
    real = toy.run(folder=other, config=["use=paper"]).stdout
    assert planned(dry) == planned(real) == {"toy_part": 1, "toy_whole": 2, "toy_picture": 1}
    record = json.loads((other / "figures/paper/picture.provenance.json").read_text())
    assert (record["seeds"], record["settings"]["separation.trials"]) == ([0, 1], 7)


def test_a_stale_result_is_remade_whatever_the_profile_and_the_file_times(toy):
    profile = toy.home / "profile"
    profile.mkdir()
    (profile / "config.yaml").write_text("rerun-triggers: [mtime]\nno-hooks: true\n")
    toy.run()
    for path in contents(toy.folder):
        os.utime(toy.folder / path, (4e9, 4e9))
    assert "Nothing to be done" in toy.run(SNAKEMAKE_PROFILE=str(profile)).stdout

    shutil.rmtree(toy.folder / ".snakemake")
    toy.settings["trials"] = 7
    toy.run(SNAKEMAKE_PROFILE=str(profile))
    assert " 7)" in (toy.folder / PICTURE).read_text()


def test_touch_does_not_make_a_result_fresh_for_the_next_run(toy):
    toy.run()
    toy.settings["trials"] = 7
    toy.run("toy", "--touch")
    assert " 7)" not in (toy.folder / PICTURE).read_text()
    toy.run()
    assert " 7)" in (toy.folder / PICTURE).read_text()


@pytest.mark.parametrize("trials", [10, 7], ids=["fresh", "stale"])
@pytest.mark.parametrize(
    ("edited", "content", "message"),
    [
        (WHOLE, "mine", f"{WHOLE} was changed after"),
        (RECORD, None, f"{WHOLE} has no provenance"),
        (
            RECORD,
            '{"settings": {}, "seeds": [], "format_version": 5}',
            f"{WHOLE} has no provenance",
        ),
        (RECORD, "{", f"{RECORD}: not a provenance file"),
    ],
)
def test_a_result_that_is_not_ours_stops_the_run(toy, trials, edited, content, message):
    toy.run()
    (toy.folder / edited).unlink()
    if content:
        (toy.folder / edited).write_text(content)
    before = contents(toy.folder)
    toy.settings["trials"] = trials
    stopped = toy.run(check=False)
    assert (stopped.returncode, contents(toy.folder)) == (2, before)
    assert message in stopped.stdout


def test_each_job_gives_its_true_reason_in_one_line(toy):
    def reasons(*options):
        output = toy.run("toy", *options).stdout
        assert "input:" not in output
        return dict(re.findall(r"toy_(\w+) makes \S+, because (.*)\.", output))

    assert reasons() == dict.fromkeys(["part", "whole", "picture"], "it is missing")
    assert reasons("--forcerun", "toy_whole") == {
        "whole": "an option or Snakemake's own record asks for it",
        "picture": "an input is newer",
    }
    (toy.folder / "results/smoke/seed-0/toy/part-1.bin").unlink()
    assert reasons("--dry-run")["part"] == "part-1.bin is missing"
    assert reasons()["whole"] == "an input is remade"


def test_a_result_copied_from_another_seed_is_remade(toy):
    toy.run()
    shutil.copytree(toy.folder / "results/smoke/seed-0", toy.folder / "results/smoke/seed-1")
    toy.settings["seeds"] = [1]
    toy.run()
    assert "(1, 1, 1)" in (toy.folder / "figures/smoke/picture.png").read_text()


def test_results_of_different_settings_are_not_mixed(toy):
    toy.run()
    toy.settings |= {"trials": 7, "seeds": [0, 1]}
    toy.run("results/smoke/seed-1/whole.csv")
    wholes = [toy.folder / f"results/smoke/seed-{seed}/whole.csv" for seed in (0, 1)]
    with pytest.raises(InputError, match="trials = 7, and cannot be mixed with results for 10"):
        provenance.origin(provenance.Recipe("picture", "", {}, {}), {"wholes": wholes})


def test_code_that_changes_during_a_run_never_gets_into_its_results(toy):
    run, _ = toy.start("part")
    toy.edit_code()
    toy.release()
    assert run.wait() == 0  # its module had been loaded
    assert (toy.folder / WHOLE).read_text().startswith("whole whole.csv 1 ")
    assert "the code of toy.part has changed" in toy.run("toy", "--dry-run").stdout
    with pytest.raises(InputError, match="the code of stack has changed since the run began"):
        load(provenance.Recipe("innersearch.experiments.gather.stack", "as it was", {}, {}))


@pytest.mark.parametrize(("variant", "status"), [("paper", 0), ("papier", 2)])
def test_a_path_may_name_a_variant_that_is_not_in_use(toy, variant, status):
    target = f"results/{variant}/seed-5/whole.csv"
    finished = toy.run(target, check=False)
    assert (finished.returncode, (toy.folder / target).exists()) == (status, not status)
    assert status == 0 or "did you mean 'paper'?" in finished.stdout


@pytest.mark.stages
def test_a_report_of_stale_results_is_refused_until_they_are_remade(tmp_path):
    report, changed = tmp_path / "report.html", ["separation={trials: 7}"]
    snakemake(tmp_path, "separation")
    refused = snakemake(tmp_path, "separation", "--report", report, config=changed, check=False)
    assert (refused.returncode, report.exists()) == (2, False), refused.stdout
    assert "the results are stale" in refused.stdout
    assert "separation.trials has changed" in refused.stdout
    snakemake(tmp_path, "separation", "--report", report, "--report-after-run", config=changed)
    assert report.exists()


@pytest.mark.quick
def test_a_result_records_the_code_behind_its_inputs(toy):
    toy.run()
    picture = toy.folder / "figures/smoke/picture.provenance.json"
    record = json.loads(picture.read_text())
    jobs = [f"innersearch.experiments.toy.{name}" for name in ("part", "whole")]
    assert record["input_hashes"] == dict.fromkeys(jobs, record["source_hash"])

    toy.code.write_text(f"# A remark.\n{toy.code.read_text()}")
    record["input_hashes"][jobs[0]] = "older"
    picture.write_text(json.dumps(record))
    output = toy.run("toy", "--dry-run").stdout
    assert planned(output) == {"toy_picture": 1}
    assert "the code of toy.part has changed" in output
