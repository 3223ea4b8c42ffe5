import os
import subprocess
import sys

import pytest
from support import ROOT, copy_checkout

from innersearch.pipeline import sources


def test_sources_are_found_through_indirect_imports():
    sweep = {path.name for path in sources.source_files("innersearch.experiments.sweep.measure")}
    assert {"gates.py", "kernels.py", "tree.py"} <= sweep
    assert (
        not {"optimisers.py", "schema.py", "style.py", "cli.py", "implicit.py", "progress.py"}
        & sweep
    )


@pytest.mark.stages
@pytest.mark.parametrize(
    ("statement", "followed"),
    [
        ("from innersearch import Dfs", "constructions/dfs.py"),
        ("from innersearch import gates", "transformer/gates.py"),
        ("from innersearch import *", "constructions/implicit.py"),
        ("import innersearch as search", "constructions/dfs.py"),
        ("import innersearch.errors", "constructions/dfs.py"),
        ("from .samples import build", "constructions/dfs.py"),
        ("from . import samples", "constructions/dfs.py"),
        ("from ... import Dfs", "constructions/dfs.py"),
        ("def job():\n    from ...trees.codes import CAPACITY", "trees/codes.py"),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    from . import samples", "constructions/dfs.py"),
    ],
)
def test_the_hash_follows_every_kind_of_import(tmp_path, statement, followed):
    checkout = copy_checkout(tmp_path)
    package = tmp_path / "src/innersearch"
    (package / "experiments/claims/mine.py").write_text(statement)
    program = (
        "from innersearch.pipeline.sources import source_hash\n"
        "print(source_hash('innersearch.experiments.claims.mine'))"
    )

    def hash_after_editing(name):
        with (package / name).open("a") as file:
            file.write("EDITED = True\n")
        env = os.environ | checkout["env"]
        return subprocess.check_output([sys.executable, "-c", program], env=env)

    assert (
        hash_after_editing("cli.py") == hash_after_editing("cli.py") != hash_after_editing(followed)
    )


def hash_of(text, tmp_path):
    path = tmp_path / f"{len(list(tmp_path.iterdir()))}.py"
    path.write_text(text)
    return sources._code_in(path)


CODE = "def f(x, y=0):\n    return {**x, 'a': [y, 1]}\n"


@pytest.mark.parametrize(
    "same",
    [
        f'"""A module."""\n\n\n{CODE}',
        CODE.replace(":\n", ':  # why\n    """What."""\n'),
        CODE.replace("'a': [y, 1]", '"a": [\n(y),\n1,\n]'),
    ],
)
def test_comments_docstrings_and_formatting_change_nothing(tmp_path, same):
    assert hash_of(same, tmp_path) == hash_of(CODE, tmp_path)


def test_every_other_edit_changes_the_hash(tmp_path):
    edits = [("=0", f"={value}") for value in ("0.0", "False", "None", "''", "()", "[]", "'0'")]
    edits += [("1]", "2]"), ("'a'", "'b'"), ("y, 1", "1, y"), ("=0", ""), ("x, y", "x, *, y")]
    hashes = [hash_of(CODE.replace(*edit), tmp_path) for edit in [("", ""), *edits]]
    assert len(set(hashes)) == len(hashes)


@pytest.mark.parametrize(
    "job",
    ["train.fit", "discovery.fit", "generalisation.fit"],
)
def test_loading_showing_and_plotting_retrain_nothing(job):
    files = sources.source_files(f"innersearch.experiments.{job}")
    names = {path.relative_to(ROOT / "src/innersearch").as_posix() for path in files}
    assert "training/loop.py" in names
    elsewhere = ("controller/", "networks/loading", "networks/expansion", "apps/")
    assert not [name for name in names if name.startswith((*elsewhere, "tables/style"))]


def test_a_job_watches_the_settings_of_its_own_problem_alone():
    read = sources.settings_read("innersearch.experiments.discovery.fit.discovered_model")
    assert [name for name in read if "steps" in name] == ["discovery.{problem}_steps"]
