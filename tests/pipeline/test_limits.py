import re

import pytest
from support import snakemake

from innersearch.pipeline.planning.limits import available_bytes

YEARS = (
    "train={branching: 3, levels: 2, test_trees: 2, sizes: 16, "
    "layers: 1, heads: 1, batch_size: 1, passes: 1e8}"
)


def plan(tmp_path, target, *config):
    return snakemake(tmp_path, target, "--dry-run", config=["use=paper", *config], check=False)


@pytest.mark.parametrize(
    ("target", "config", "message"),
    [
        ("train", [YEARS], r"about [\d,.]+ days.*train\.passes.*max_days=N"),
        (
            "train",
            ["train={layers: 12, batch_size: 1024, ffn_width: 4096}", "max_memory_gb=16"],
            r"about [\d.]+ GB.*batch_size.*max_memory_gb=N",
        ),
        ("trees", ["train={sizes: 1e9}"], "GB of memory"),
        ("claims", ["claims={minimiser_steps: 1e6, minimiser_sets: 100}"], r"claims\.minimiser"),
        ("separation", ["separation={trials: 1e7, depths: 16384}"], r"separation\.trials"),
        (
            "separation",
            ["separation={trials: 1e7}", f"seeds={list(range(500))}", "max_days=4"],
            "the whole run",
        ),
    ],
)
def test_what_cannot_fit_or_end_is_refused_with_an_estimate(tmp_path, target, config, message):
    refused = plan(tmp_path, target, *config)
    assert refused.returncode == 2
    assert re.search(message, refused.stdout)


def test_a_limit_can_be_raised_and_concerns_only_the_jobs_that_run(tmp_path):
    assert plan(tmp_path, "train", YEARS, "max_days=1e5").returncode == 0
    assert plan(tmp_path, "sweep", YEARS).returncode == 0


def test_the_default_limit_on_memory_is_the_machines(monkeypatch):
    assert 1e9 < available_bytes() < 1e14
    monkeypatch.setattr("resource.getrlimit", lambda _: (12_345, 12_345))
    assert available_bytes() == 12_345


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "12345"}),
        ("5:cpu:/x\n4:memory:/docker/a", {"memory/memory.limit_in_bytes": "12345"}),
    ],
)
def test_in_a_container_the_limit_is_the_containers(tmp_path, monkeypatch, own, files):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr("innersearch.pipeline.planning.limits.GROUPS", tmp_path)
    monkeypatch.setattr("innersearch.pipeline.planning.limits.OWN_GROUPS", tmp_path / "own")
    assert available_bytes() == 12_345
