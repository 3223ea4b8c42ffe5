import os
import shutil
import sys
from pathlib import Path

# Two pytest workers already fill two cores.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402
from support import snakemake  # noqa: E402
from toy_workflow import Toy  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def smoke(tmp_path_factory):
    """A folder in which the default target has run. Tests that change it take a `copy`."""
    folder = tmp_path_factory.mktemp("workflow") / "with a space"
    snakemake(folder, "--cores", "2")
    return folder


@pytest.fixture
def copy(smoke, tmp_path):
    return shutil.copytree(smoke, tmp_path / "copy")


@pytest.fixture(scope="session")
def everything(smoke, tmp_path_factory):
    folder = shutil.copytree(smoke, tmp_path_factory.mktemp("workflow") / "everything")
    snakemake(folder, "everything")
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def toy(tmp_path):
    workflow = Toy(tmp_path)
    yield workflow
    workflow.close()


@pytest.fixture(autouse=True)
def subnormal_numbers():
    """Training turns them off for the whole process, and Hypothesis then refuses to draw floats."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


def pytest_addoption(parser):
    parser.addoption("--histories", type=int, default=3, help="how many random histories to try")


SLOW_FIXTURES = {"smoke", "toy", "browser"}  # `everything` and `copy` rest on `smoke`
LLAMA_TESTS = Path(__file__).parent / "language" / "llama"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that start Snakemake, a browser or a Llama are slow, but for one of each."""
    for item in items:
        is_slow = SLOW_FIXTURES & set(item.fixturenames) or item.path.is_relative_to(LLAMA_TESTS)
        if is_slow and not item.get_closest_marker("quick"):
            item.add_marker("stages")
