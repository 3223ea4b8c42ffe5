"""One Llama's rows of llamas.csv. Each runs in transformers, on the same prompts."""

from pathlib import Path
from tempfile import TemporaryDirectory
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
from innersearch.language.llama.runtimes import Transformers, require_the_extra, until_it_strays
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
    """Write the scores of the stock, the trained or the constructed Llama on the test prompts."""
    prepare("cpu")
    sizes = settings.generalisation.sizes
    count = settings.generalisation.prompts
    names = names_for(sizes)
    dataset = Dataset(
        sizes=sizes, count=count, split="test", seed=dataset_seed(seed, "test"), names=names
    )
    with TemporaryDirectory() as scratch:
        if model == "stock":
            llama, tokenizer = _stock(inputs.weights[0], names)
        else:
            llama, tokenizer = _ours(inputs.weights, Language(names, LEVELS), Path(scratch))
        scored = []
        for row in dataset.rows():
            written = until_it_strays(llama, tokenizer, row["prompt"], row["completion"])
            # These models write no prose, so each word is a step, whether it is a name or not.
            answer = Answer(written.removesuffix(END).split())
            problem = problem_in(row)
            scored.append(Scored.of(model, problem, problem.judgement_of(answer)))
    unused = ["teacher", "instruction_version", "repeats"]
    write_table(outputs.table, scores(scored).drop(columns=unused))


def _stock(path: Path, names: int) -> tuple[Any, Any]:
    """Load the stock Llama, and return it with its tokenizer."""
    llama = new_llama(names).eval()
    llama.load_state_dict({name: torch.tensor(a) for name, a in read_tensors(path)[0].items()})
    return llama, tokenizer_for(names)


def _ours(weights: list[Path], language: Language, folder: Path) -> tuple[Any, Any]:
    """Compile our trained Llama, or without weights the constructed one, with its tokenizer."""
    require_the_extra("the generalisation stage")
    from innersearch.language.llama.folder import write_checkpoint

    if weights:
        model = LanguageModel.open(weights[0])
        program = TrainedProgram(language, model.network.final_weights(), model.format.search)
        write_checkpoint(folder / "llama", program)
    else:
        write_checkpoint(folder / "llama", Program(language))
    runtime = Transformers(folder / "llama")
    return runtime.model, runtime.tokenizer.backend_tokenizer
