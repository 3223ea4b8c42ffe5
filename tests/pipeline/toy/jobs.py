"""A stage that takes no time, and whose jobs fail or wait on request. Tests add it to a copy."""

import os
import time
from pathlib import Path

from innersearch.plumbing.files import write_whole

VERSION = 1


def write(name, paths, *parts):
    """The first file is whole when the job fails or waits."""
    for path in paths:
        write_whole(path, f"{name} {path.name} {VERSION} {parts}\n")
        if os.environ.get("TOY_FAILS") == name:
            raise RuntimeError("asked to fail")
        if os.environ.get("TOY_WAITS") == name:
            write_whole(Path(f"waiting-{os.getpid()}"), "")
            while not Path("go-on").exists():
                time.sleep(0.02)


def read(paths):
    return [path.read_text() for path in paths]


def part(seed: int, n_train: int, settings, outputs: dict[str, Path]):
    write("part", outputs.values(), seed, n_train, settings.sweep.samples // 2)


def whole(settings, inputs: dict[str, list[Path]], outputs: dict[str, Path]):
    write("whole", outputs.values(), read(inputs["parts"]), settings.separation.trials)


def picture(inputs: dict[str, list[Path]], outputs: dict[str, Path]):
    write("picture", outputs.values(), read(inputs["wholes"]))
