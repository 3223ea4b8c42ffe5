"""An edit makes stale the results that it can change, and no others."""

import re
import shutil

import pytest
from support import LANGUAGE_MODEL, ROOT, copy_checkout, planned, snakemake

from innersearch.pipeline.sources import source_files

PACKAGE = ROOT / "src/innersearch"
UNUSED = ["language/network.py", "language/model.py", "benchmark/answers.py", "networks/general.py"]
OPENING_JOB = f"""
from innersearch import Controller
from innersearch.experiments.jobs import TableFile
from innersearch.plumbing.files import write_whole


def described(outputs: TableFile) -> None:
    write_whole(outputs.table, repr(Controller.load({str(LANGUAGE_MODEL)!r})))
"""
OPENING_RULE = """
rule opening:
    input:
        **tracked("opening"),
    output:
        table=update("results/{variant}/described.csv"),
    log:
        "logs/{variant}/opening.log",
    params:
        **job("opening.described"),
    message:
        WHY
    shell:
        RUN_JOB
"""


def edit(checkout, names):
    for name in names:
        with (checkout / "src/innersearch" / name).open("a") as file:
            file.write("EDITED = True\n")


@pytest.mark.parametrize(
    "stage",
    ["trees", "sweep", "train", "separation", "figures", "summary", "sensitivity", "claims"],
)
def test_figure_1_and_the_claims_import_no_language_model_and_no_benchmark(stage):
    modules = re.findall(
        r'job\(\s*"([\w.]+)\.\w+"', (ROOT / f"workflow/rules/{stage}.smk").read_text()
    )
    assert modules
    for module in modules:
        files = source_files(f"innersearch.experiments.{module}")
        names = [path.relative_to(PACKAGE).as_posix() for path in files]
        assert not [name for name in names if name.startswith(("language/", "benchmark/"))]
        assert "networks/general.py" not in names
        assert ("networks/bilinear.py" in names) == (module == "train.fit")
        assert ("networks/tied.py" in names) == (module == "claims.minimisers")


@pytest.mark.xdist_group("workflow")
def test_only_an_edit_to_code_that_they_use_remakes_figure_1_and_the_claims(everything, tmp_path):
    folder = shutil.copytree(everything, tmp_path / "results of a run")
    checkout = copy_checkout(tmp_path)

    def jobs():
        return planned(snakemake(folder, "all", "claims", "--dry-run", **checkout).stdout)

    edit(tmp_path, UNUSED)
    assert not jobs()
    edit(tmp_path, ["networks/bilinear.py"])
    assert "train_model" in jobs()
    assert "sweep_table" not in jobs()


@pytest.mark.stages
def test_a_job_that_opens_weights_depends_on_their_architecture_alone(tmp_path):
    checkout = copy_checkout(tmp_path)
    (tmp_path / "src/innersearch/experiments/opening.py").write_text(OPENING_JOB)
    (tmp_path / "workflow/rules/opening.smk").write_text(OPENING_RULE)
    result = "results/smoke/described.csv"
    snakemake(tmp_path, result, **checkout)
    assert "Language model" in (tmp_path / result).read_text()

    edit(tmp_path, ["networks/general.py", "networks/tied.py"])
    assert not planned(snakemake(tmp_path, result, "--dry-run", **checkout).stdout)
    edit(tmp_path, ["language/network.py"])
    output = snakemake(tmp_path, result, "--dry-run", **checkout).stdout
    assert "the code of innersearch.language." in output
