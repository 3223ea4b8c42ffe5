"""Whatever has happened in a folder, one more run leaves the bytes of a fresh run."""

import os
import random
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from support import contents, wait_for_exit

JOBS = ["part", "whole", "picture"]
VALUES = {
    "samples": [2, 3, 4],  # 2 and 3 give the same bytes, but not the same provenance
    "trials": [10, 20],
    "sizes": [[1], [2], [1, 2]],
    "seeds": [[0], [1], [0, 1]],
}
EVENTS = ["change", "recode", "fail", "kill", "orphan", "delete", "copy", "restore", "part", "date"]
EVENTS += ["rewrite", "flag", "flag"]
FLAGS = ["--force", "--forceall", "--forcerun toy_whole plain_before", "--no-hooks"]
PARTIAL_FLAGS = [  # with these, a run need not leave its target fresh
    "--allowed-rules users toy_picture toy_captioned plain_after",
    "--consider-ancient toy_captioned=wholes",
    "--delete-all-output",
    "--drop-metadata",
    "--omit-from toy_whole",
    "--touch",
    "--until toy_whole",
]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("histories")))


class History:
    """Each event is a method."""

    def __init__(self, toy, seed):
        self.toy, self.random, self.orphans = toy, random.Random(seed), []
        toy.add_plain_rules()
        toy.run()
        self.backup = shutil.copytree(toy.folder / "results", toy.home / "backup")

    def change(self):
        name = self.random.choice(list(VALUES))
        others = [value for value in VALUES[name] if value != self.toy.settings[name]]
        self.toy.settings[name] = self.random.choice(others)

    def rewrite(self):
        self.toy.edit_plain_rule(self.random.choice(["first", "last"]))

    def flag(self):
        self.change()
        flag = self.random.choice(FLAGS + PARTIAL_FLAGS)
        print(flag)
        self.toy.run("users", *flag.split(), check=flag in FLAGS)
        if flag in FLAGS:
            self.assert_fresh()
        else:
            self.forget()

    def forget(self):
        """Without Snakemake's records, nothing could tell that a plain rule's files are stale."""
        for name in (".snakemake", "mine"):
            shutil.rmtree(self.toy.folder / name, ignore_errors=True)

    def assert_fresh(self):
        folder = Path(mkdtemp(dir=self.toy.home))
        self.toy.run(folder=folder)
        fresh, found = contents(folder), contents(self.toy.folder)
        assert len(fresh) >= 12
        assert {path: found.get(path) for path in fresh} == fresh

    def recode(self):
        self.toy.edit_code()

    def fail(self):
        self.change()
        self.toy.run(TOY_FAILS=self.random.choice(JOBS), check=False)

    def part(self):
        self.change()
        self.toy.run(f"results/smoke/seed-{self.toy.settings['seeds'][0]}/whole.csv")

    def kill(self, with_its_jobs=True):
        self.change()
        run, job = self.toy.start(self.random.choice(JOBS))
        if job and with_its_jobs:
            os.killpg(run.pid, signal.SIGKILL)
        elif job:
            os.killpg(run.pid, signal.SIGSTOP)  # so that its jobs notice nothing until the end
            run.kill()
            self.orphans.append((run.pid, job))
        run.wait()

    def orphan(self):
        self.kill(with_its_jobs=False)
        self.change()

    def delete(self):
        files = sorted(contents(self.toy.folder))
        for path in self.random.sample(files, min(2, len(files))):
            # Without its provenance, a result would stop the run.
            name = path.name.removesuffix(".provenance.json")
            for each in (self.toy.folder / path.parent).glob(f"{name}*"):
                each.unlink()
        self.forget()

    def copy(self):
        old, self.toy.folder = (
            self.toy.folder,
            self.toy.folder.with_name(f"{self.toy.folder.name}2"),
        )
        for kind in ("results", "figures"):
            if (old / kind).exists():
                shutil.copytree(old / kind, self.toy.folder / kind, copy_function=shutil.copyfile)

    def restore(self):
        shutil.copytree(self.backup, self.toy.folder / "results", dirs_exist_ok=True)

    def date(self):
        for path in sorted(contents(self.toy.folder)):
            when = self.random.uniform(1e9, 3e9)
            os.utime(self.toy.folder / path, (when, when))

    def wake_the_orphans(self):
        for folder in self.toy.home.glob("work*"):
            (folder / "go-on").touch()
        for group, job in self.orphans:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGCONT)
            wait_for_exit(job)


def test_one_more_run_gives_the_bytes_of_a_fresh_one(toy, seed):
    history = History(toy, seed)
    for event in history.random.choices(EVENTS, k=5):
        print(event, toy.settings)
        getattr(history, event)()
    toy.run()
    history.wake_the_orphans()
    history.assert_fresh()
