import os
import subprocess
import sys

import pytest
from support import copy_checkout

from innersearch.pipeline import sources


def test_sources_are_found_through_indirect_imports():
    sweep = {path.name for path in sources.source_files("innersearch.experiments.sweep.measure")}
    assert {"gates.py", "kernels.py", "trees.py"} <= sweep
    assert not {"optimisers.py", "schema.py", "style.py", "cli.py", "implicit.py"} & sweep


@pytest.mark.parametrize(
    ("statement", "followed"),
    [
        ("from innersearch import Dfs", "problems/dfs.py"),
        ("from innersearch import gates", "model/gates.py"),
        ("from innersearch import *", "problems/implicit.py"),
        ("import innersearch as search", "problems/dfs.py"),
        ("import innersearch.errors", "problems/dfs.py"),
        ("from .samples import build", "problems/dfs.py"),
        ("from . import samples", "problems/dfs.py"),
        ("from .... import Dfs", "problems/dfs.py"),
        ("def job():\n    from ....search.codes import CAPACITY", "search/codes.py"),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    from . import samples", "problems/dfs.py"),
    ],
)
def test_the_hash_follows_every_kind_of_import(tmp_path, statement, followed):
    checkout = copy_checkout(tmp_path)
    package = tmp_path / "src/innersearch"
    (package / "experiments/claims/constructions/mine.py").write_text(statement)
    program = (
        "from innersearch.pipeline.sources import source_hash\n"
        "print(source_hash('innersearch.experiments.claims.constructions.mine'))"
    )

    def hash_after_editing(name):
        with (package / name).open("a") as file:
            file.write("# edited\n")
        env = os.environ | checkout["env"]
        return subprocess.check_output([sys.executable, "-c", program], env=env)

    assert (
        hash_after_editing("cli.py") == hash_after_editing("cli.py") != hash_after_editing(followed)
    )
