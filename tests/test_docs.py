import subprocess
import sys

import pytest
from support import ROOT, documented_code

import innersearch


@pytest.mark.parametrize("page", ["python.md", "policies.md", "tutorial.md"])
def test_the_code_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = documented_code(page)
    assert any("assert " in block for block in blocks)
    namespace = {"__name__": "__main__"}
    for block in blocks:
        exec(block, namespace)


def test_the_generated_parts_of_the_docs_are_current():
    script = [sys.executable, ROOT / "scripts/update_docs.py", "--check"]
    finished = subprocess.run(script, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr


@pytest.mark.parametrize("name", innersearch.__all__)
def test_every_public_name_exists_and_is_documented(name):
    assert getattr(innersearch, name).__name__.endswith(name)
    assert f"`{name}" in (ROOT / "docs/python.md").read_text()
