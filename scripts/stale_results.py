"""List the reference's results that today's code and settings did not make. Exit 1 if any."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from innersearch.pipeline.config import load_plan
from innersearch.pipeline.planning.freshness import changes_since
from innersearch.tables import provenance

ROOT = Path(__file__).parents[1]


def reasons(result: Path, settings: dict[str, Any]) -> Iterator[str]:
    """Yield each reason why a result is stale."""
    record = provenance.read_checkable(result)
    if provenance.is_edited(result):
        yield "it was edited"
    if record:
        yield from changes_since(record, settings)
    else:
        yield "it has no provenance"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=ROOT, help="a checkout")
    root = parser.parse_args().root
    # The sensitivity grid has the paper variant's settings, and also its own `grid.cells`.
    settings = load_plan(root / "config.yaml").values("sensitivity")
    files = [
        path for kind in ("results", "figures") for path in root.glob(f"{kind}/reference/**/*")
    ]
    results = [path for path in sorted(files) if path.is_file() and path.suffix != ".json"]
    stale = {path: why for path in results if (why := list(reasons(path, settings)))}
    for path, why in stale.items():
        print(f"{path.relative_to(root)}: {'; '.join(why)}")
    return int(bool(stale))


if __name__ == "__main__":
    sys.exit(main())
