"""One Llama's rows of llamas.csv. Each runs in transformers, on the same prompts."""

from pathlib import Path
from typing import Any, NamedTuple

import torch

from innersearch.benchmark.answers import Answer
from innersearch.benchmark.datasets import Dataset
from innersearch.benchmark.judging import problem_in
from innersearch.benchmark.scores import Scored, scores
from innersearch.experiments.generalisation.fit import dataset_seed, names_for
from innersearch.experiments.generalisation.stock import new_llama, tokenizer_for
from innersearch.experiments.jobs import TableFile
from innersearch.experiments.schema import Settings
from innersearch.language.format import LEVELS
from innersearch.language.llama.program import Program
from innersearch.language.llama.runtimes import in_transformers, require_the_extra, until_it_strays
from innersearch.language.llama.trained import TrainedProgram
from innersearch.language.model import LanguageModel
from innersearch.language.words import END, Language
from innersearch.plumbing.tensor_files import read_tensors
from innersearch.tables.files import write_table
from innersearch.training.loop import prepare


class Inputs(NamedTuple):
    weights: list[Path]  # none for the constructed one


def llama_scores(
    seed: int, model: str, settings: Settings, inputs: Inputs, outputs: TableFile
) -> None:
    """Write the scores of one Llama on the test prompts, and the steps of its training."""
    prepare("cpu")
    sizes = settings.generalisation.sizes
    count = settings.generalisation.prompts
    names = names_for(sizes)
    dataset = Dataset(sizes=sizes, count=count, split="test", seed=dataset_seed(seed, "test"))
    if model == "stock":
        llama, tokenizer, steps = _stock(inputs.weights[0], names)
    else:
        llama, tokenizer, steps = _ours(inputs.weights, Language(names, LEVELS))
    scored = []
    for row in dataset.rows():
        written = until_it_strays(llama, tokenizer, row["prompt"], row["completion"])
        # These models write no prose, so each word is a step, whether it is a name or not.
        answer = Answer(written.removesuffix(END).split())
        problem = problem_in(row)
        scored.append(Scored.of(model, problem, problem.judgement_of(answer)))
    unused = ["teacher", "instruction_version", "repeats"]
    write_table(outputs.table, scores(scored).drop(columns=unused).assign(steps=steps))


class Loaded(NamedTuple):
    llama: Any
    tokenizer: Any
    steps: int  # of its training, over all attempts


def _stock(path: Path, names: int) -> Loaded:
    """Load the stock Llama."""
    tensors, notes = read_tensors(path)
    llama = new_llama(names).eval()
    llama.load_state_dict({name: torch.tensor(array) for name, array in tensors.items()})
    return Loaded(llama, tokenizer_for(names), int(notes["steps"]))


def _ours(weights: list[Path], language: Language) -> Loaded:
    """Compile one of our trained Llamas, or without weights the constructed one."""
    require_the_extra("the generalisation stage")
    from innersearch.language.llama.compiler import AnyProgram, compile_program

    program: AnyProgram = Program(language)
    steps = 0
    if weights:
        model = LanguageModel.open(weights[0])
        program = TrainedProgram(language, model.network.final_weights(), model.format.search)
        steps = model.training.steps if model.training else 0
    compiled = compile_program(program)
    llama = in_transformers(compiled.config, compiled.tensors)
    return Loaded(llama, compiled.vocabulary.tokenizer(), steps)
