from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from pydantic import ValidationError

from innersearch.experiments.jobs import TableFile
from innersearch.pipeline.job import call
from innersearch.pipeline.sources import settings_read


class Inputs(NamedTuple):
    table: Path


def test_equal_names_stay_apart():
    seen = []

    def job(seed: int, settings, inputs: Inputs, outputs: TableFile):
        seen.extend([seed, settings.a.seed, settings.b.seed, inputs.table, outputs.table])

    offered = {"seed": "1", "inputs": {"table": "in"}, "outputs": {"table": "out"}}
    call(job, {"a.seed": 2, "b.seed": 3}, offered)
    assert seen == [1, 2, 3, Path("in"), Path("out")]


def test_a_job_cannot_read_a_setting_that_is_not_watched():
    with pytest.raises(AttributeError, match="samples"):
        call(lambda settings: settings.sweep.samples, {"sweep.gap": 1}, {})


def test_a_rule_and_its_job_must_name_the_same_files():
    def job(outputs: TableFile):
        raise AssertionError

    with pytest.raises(ValidationError, match="weights"):
        call(job, {}, {"outputs": {"table": "a", "weights": "b"}})


@pytest.mark.parametrize(
    ("job", "settings"),
    [
        ("trees.draw.test_trees", "train.branching train.gap train.levels train.test_trees"),
        (
            "generalisation.evaluate.paper_shifts",
            "generalisation.trees train.gap",
        ),
        ("figures.figure1.figure1", "train.gap train.problem"),
        (
            "claims.verdicts.claims_table",
            "sweep.branching sweep.levels train.branching train.gap train.levels train.problem",
        ),
        (
            "discovery.fit_proved.proved_model",  # it reads most of them through an import
            "discovery.learning_rate discovery.proved_steps discovery.score_noise "
            "discovery.weight_decay train.device",
        ),
        ("gather.stack", ""),
    ],
)
def test_the_settings_of_a_job_are_those_that_its_code_reads(job, settings):
    assert settings_read(f"innersearch.experiments.{job}") == settings.split()


def test_a_job_takes_more_inputs_than_one_argument_holds(toy, tmp_path):
    parts = [tmp_path / f"{'long' * 40}-{number}.csv" for number in range(1000)]
    for number, part in enumerate(parts):
        part.write_text(f"number\n{number}\n")
    assert sum(len(str(part)) for part in parts) > 2**17  # the limit on Linux
    (toy.home / "source/workflow/rules/many.smk").write_text(
        "rule stack:\n"
        f"    input: **tracked('stack', tables={list(map(str, parts))})\n"
        "    output: table='results/{variant}/all.csv'\n"
        "    log: 'logs/{variant}.log'\n"
        "    params: **job('gather.stack')\n"
        "    shell: RUN_JOB\n"
        "rule many:\n"
        "    input: every_run(*rules.stack.output)\n"
    )
    toy.run("many")
    assert pd.read_csv(toy.folder / "results/smoke/all.csv")["number"].tolist() == list(range(1000))


@pytest.mark.parametrize("inputs", ["[]", "**tracked('toy_part')"])
def test_a_job_whose_rule_is_not_tracked_under_its_own_name_is_refused(toy, inputs):
    (toy.rules / "users.smk").write_text(
        "use rule toy_part as other with:\n"
        f"    input: {inputs}\n"
        "    output: table='results/{variant}/seed-{seed}/other-{n_train}.csv'\n"
    )
    refused = toy.run("results/smoke/seed-0/other-1.csv", check=False)
    assert refused.returncode != 0
    assert "needs `input: **tracked(NAME)`" in refused.stdout
