import pytest

from innersearch.cli import main
from innersearch.language.llama.runtimes import Transformers
from innersearch.language.words import EXACT_UP_TO


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    pytest.importorskip("transformers", reason="innersearch[llama] is not installed")
    folder = tmp_path_factory.mktemp("llama") / "dfs-llama"
    assert main(["compile", str(folder), "--gguf", str(folder / "dfs.gguf")]) == 0
    return folder


@pytest.fixture(scope="session", params=list(EXACT_UP_TO))
def any_precision(request, folder):
    return Transformers(folder, request.param)


@pytest.fixture
def stock(folder):
    return Transformers(folder)
