"""The real workflow with the toy stage of pipeline/toy/ added, in a copy of the source."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

from support import ROOT, copy_checkout, snakemake, workflow_command


class Toy:
    def __init__(self, home):
        self.home, self.folder = home, home / "work"
        self.checkout = copy_checkout(home / "source")
        self.code = home / "source/src/innersearch/experiments/toy.py"
        shutil.copyfile(ROOT / "tests/pipeline/toy/jobs.py", self.code)
        self.rules = home / "source/workflow/rules"
        shutil.copyfile(ROOT / "tests/pipeline/toy/toy.smk", self.rules / "toy.smk")
        self.settings = {"samples": 2, "trials": 10, "sizes": [1], "seeds": [0]}
        self.target, self._groups = "toy", []

    def add_plain_rules(self):
        """One before a job of ours, and one after it. They become the target."""
        shutil.copyfile(ROOT / "tests/pipeline/toy/plain.smk", self.rules / "users.smk")
        self.target = "users"

    def edit_plain_rule(self, word):
        """`first` is in the parameters of the upstream rule, and `last` in the other's command."""
        path = self.rules / "users.smk"
        path.write_text(path.read_text().replace(f"{word}-", f"{word}--"))

    @property
    def config(self):
        return [
            f"sweep={{samples: {self.settings['samples']}}}",
            f"separation={{trials: {self.settings['trials']}}}",
            f"train={{sizes: {self.settings['sizes']}}}",
            f"seeds={self.settings['seeds']}",
        ]

    def run(self, *arguments, folder=None, check=True, config=(), **env):
        """With no arguments, the toy stage."""
        return snakemake(
            folder or self.folder,
            *(arguments or [self.target]),
            config=[*self.config, *config],
            root=self.checkout["root"],
            env=self.checkout["env"] | env,
            check=check,
        )

    def start(self, job, **env):
        """A run in which that job waits for `release`, and the job's process if it has begun."""
        for flag in (*self.folder.glob("waiting-*"), self.folder / "go-on"):
            flag.unlink(missing_ok=True)
        command = workflow_command(
            self.folder, self.target, config=self.config, root=self.checkout["root"]
        )
        env = os.environ | self.checkout["env"] | env | {"TOY_WAITS": job}
        with (self.home / "output").open("w") as output:
            run = subprocess.Popen(
                command,
                env=env,
                stderr=output,
                start_new_session=True,
                # Tests that a shell starts with `&` would pass on that Ctrl-C is ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self._groups.append(run.pid)
        while run.poll() is None:
            for flag in self.folder.glob("waiting-*"):
                return run, int(flag.name.removeprefix("waiting-"))
            time.sleep(0.02)
        return run, None

    def release(self):
        (self.folder / "go-on").touch()

    def edit_code(self):
        self.code.write_text(self.code.read_text().replace("VERSION = 1", "VERSION = 11"))

    def close(self):
        for group in self._groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
