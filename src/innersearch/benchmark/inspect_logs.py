"""The responses in Inspect's logs of our task."""

import hashlib
import shlex
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalLog, EvalSample, read_eval_log

from innersearch.benchmark.inspect_task import TASK_NAME, response_in
from innersearch.benchmark.responses import Response
from innersearch.errors import InputError, shown
from innersearch.plumbing.progress import progress

# These settings do not make a model better or worse, and some of them are secret.
IGNORED_SETTINGS = {
    "adaptive_connections",
    "api_key",
    "attempt_timeout",
    "batch",
    "batch_size",
    "cache",
    "cache_prompt",
    "default_headers",
    "device",
    "extra_headers",
    "max_connections",
    "max_retries",
    "seed",
    "timeout",
    "token",
}
# These options of the task change how hard its trees are, and the table has no column for them.
TREE_OPTIONS = ["children", "names", "split"]
LONGEST_SETTING = 30  # characters


def responses_in_logs(paths: list[Path]) -> tuple[list[Response], list[str]]:
    """Return the responses in these logs, and notes on those that are missing or cut off.

    A run that was resumed has several logs, which repeat its samples. Each counts once.
    """
    logs = {path: _read(path) for path in progress(paths, "logs")}
    names = _model_names(logs)
    responses: dict[tuple[str, str | int, int], Response] = {}
    cut_off = set()
    latest: dict[str, Path] = {}  # the last log of each run
    for path, log in sorted(logs.items(), key=lambda entry: entry[1].eval.created):
        run = log.eval.task_id
        latest[run] = path
        for sample in log.samples or []:
            if sample.error is None:
                key = (run, sample.id, sample.epoch)
                place = f"sample {sample.id}, epoch {sample.epoch}"
                responses[key] = Response(path, place, names[path], _row_of(sample, log))
                if sample.output.choices and sample.output.stop_reason == "max_tokens":
                    cut_off.add(key)

    notes = []
    answered = Counter(run for run, _, _ in responses)
    for run, path in latest.items():
        about = logs[path].eval
        planned = len(about.dataset.sample_ids or []) * (about.config.epochs or 1)
        if answered[run] < planned:
            retry = shlex.join(["inspect", "eval-retry", str(path), "--log-dir", str(path.parent)])
            notes.append(
                f"{planned - answered[run]:,} of the {planned:,} samples of a run are left out, "
                f"since it failed or was stopped; `{retry}` asks for them"
            )
    if cut_off:
        notes.append(
            f"{len(cut_off):,} of the {len(responses):,} responses in the logs reached the limit "
            "on tokens; Inspect's --max-tokens raises it"
        )
    return list(responses.values()), notes


def _read(path: Path) -> EvalLog:
    """Read a log of our task, without the events of its samples, which are most of it."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        log = read_eval_log(path, resolve_attachments="core", exclude_fields={"events"})
    except Exception as error:  # Inspect passes on the errors of its archive, codec and parser
        raise InputError(f"{path}: Inspect cannot read this log: {shown(str(error))}") from None
    if log.eval.task_registry_name != TASK_NAME:
        raise InputError(f"{path} is a log of {shown(log.eval.task)}, and not of {TASK_NAME}")
    return log


def _row_of(sample: EvalSample, log: EvalLog) -> dict[str, Any]:
    """Return a sample as a row of a dataset, with the messages that the model really got."""
    messages = [{"role": message.role, "content": message.text} for message in sample.messages]
    if system_message := log.plan.config.system_message:  # Inspect adds it only to the request
        messages.insert(0, {"role": "system", "content": system_message})
    return sample.metadata | {"messages": messages, "response": response_in(sample.output)}


def _model_names(logs: dict[Path, EvalLog]) -> dict[Path, str]:
    """Name each log's model. Where its logs differ in a setting, the name has that setting too."""
    settings_by_model: dict[str, dict[Path, dict[str, Any]]] = defaultdict(dict)
    for path, log in logs.items():
        settings = log.eval.model_args | log.plan.config.model_dump(exclude_none=True)
        of_trees = {key: log.eval.task_args.get(key) for key in TREE_OPTIONS}
        settings_by_model[log.eval.model][path] = settings | of_trees

    names = {}
    for model, settings_by_log in settings_by_model.items():
        for path, own in settings_by_log.items():
            differing = [
                f"{key}={_shortened(own[key])}"
                for key in sorted(own.keys() - IGNORED_SETTINGS)
                if any(other.get(key) != own[key] for other in settings_by_log.values())
            ]
            names[path] = " ".join([model, *differing])
    return names


def _shortened(value: object) -> str:
    """Return a setting's value as text. A long one is cut, and a hash tells it from others."""
    text = str(value)
    if len(text) <= LONGEST_SETTING:
        return text
    return f"{text[: LONGEST_SETTING // 2]}…{hashlib.sha256(text.encode()).hexdigest()[:6]}"
