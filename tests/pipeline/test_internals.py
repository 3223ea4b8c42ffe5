import re
import tomllib

import pytest
from support import ROOT, snakemake

from innersearch.pipeline.bridge import internals


@pytest.mark.parametrize(
    ("removal", "missing"),
    [
        ("del snakemake.io.unpack", "package.io.unpack"),
        ("del snakemake.rules.Rule.expand_output", "Rule.expand_output"),
        ("internals.NEEDED['dag'] += ' gone'", "dag.gone"),
    ],
)
def test_a_snakemake_that_lacks_something_fails_in_one_line(tmp_path, removal, missing):
    (tmp_path / "sitecustomize.py").write_text(
        "import snakemake.api, snakemake.workflow\n"
        f"from innersearch.pipeline.bridge import internals\n{removal}\n"
    )
    finished = snakemake(tmp_path, "--dry-run", env={"PYTHONPATH": str(tmp_path)}, check=False)
    assert finished.returncode == 2
    assert "Traceback" not in finished.stdout
    assert re.search(f"lacks {missing}; .*{internals.TESTED}", finished.stdout)


def test_the_dependency_is_capped_at_the_version_tested():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    oldest, newest = internals.TESTED.split(" to ")
    assert f"snakemake[reports]>={oldest},<={newest}" in dependencies
    assert f"snakemake=={newest}" in (ROOT / "constraints.txt").read_text()
