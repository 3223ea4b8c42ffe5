"""What made a result, in a JSON file beside it. No rule declares it, so it causes no rerun."""

import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from innersearch.errors import InputError
from innersearch.plumbing.files import read_text, write_whole

SUFFIX = ".provenance.json"
PACKAGES = ("innersearch", "numpy", "pandas", "scipy", "snakemake", "torch")


def record(job: dict[str, Any], inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """The settings and seeds include those of the inputs. There are no times and no paths."""
    upstream = [read(path) for path in inputs]
    seeds = {seed for each in upstream for seed in each.get("seeds", [])}
    seeds |= {int(value) for name, value in job["wildcards"].items() if name == "seed"}
    settings = {k: v for each in (*upstream, job) for k, v in each.get("settings", {}).items()}
    content = {
        "seeds": sorted(seeds),
        "settings": settings,
        "source_hash": job["source_hash"],
        "versions": {"python": platform.python_version()} | {p: version(p) for p in PACKAGES},
    }
    for path in outputs:
        write_whole(path.with_suffix(SUFFIX), json.dumps(content, indent=1, sort_keys=True) + "\n")


def read(result: Path) -> dict[str, Any]:
    """Empty if the result has none."""
    path = result.with_suffix(SUFFIX)
    if not path.is_file():
        return {}
    try:
        content = json.loads(read_text(path, max_bytes=10**7))
        return {**content, "settings": dict(content["settings"]), "seeds": list(content["seeds"])}
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path}: not a provenance file; delete it to go on without") from error
