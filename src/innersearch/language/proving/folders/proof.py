"""The proof of a whole Llama, from the numbers in its folder. The compiler plays no part in it.

Assume that a text is right so far. We show that its next word is right too, in four parts.

1. The embeddings and the two fixed layers make an edge of each reward and a step of each word from
   `<go>` on, within an error that we compute.
2. The last two layers have the form of a trained network, and leave the edges as they are.
3. The logits are the overlaps of the written name with the words' names. All else adds little, and
   so no mark of a bad prompt can raise `<error>`.
4. `language/proving/bounds.py` shows that this network writes the right name. It allows for errors,
   and we check that those of parts 1 and 2 stay within that allowance.
"""

import hashlib
from pathlib import Path

import numpy as np

from innersearch.errors import InputError, shown
from innersearch.language.format import LEVEL_CODE
from innersearch.language.proving.bounds import MAP_ERROR, MOST_NORM, NEEDED_MARGIN, SCORE_ERROR
from innersearch.language.proving.folders import settings
from innersearch.language.proving.folders.attention import after_heads
from innersearch.language.proving.folders.contexts import (
    CONTEXTS,
    EDGES,
    GO,
    ONE_BACK,
    OWN,
    PROMPT,
    STEPS,
    TWO_BACK,
    rows_of,
)
from innersearch.language.proving.folders.places import CIRCUIT, Places, read_places
from innersearch.language.proving.folders.scores import score_form
from innersearch.language.proving.folders.settings import Config, Words
from innersearch.language.proving.folders.tensors import TENSORS, Llama, read_llama
from innersearch.language.proving.folders.tokens import (
    ENTRY,
    FUNCTION_ERROR,
    NORM_ROUNDINGS,
    PATTERNS,
    ROUNDING,
    after_mlp,
    embedded,
    names_in,
)
from innersearch.language.proving.folders.trained import (
    Weights,
    first_mlp_in,
    heads_in,
    last_mlp_in,
)
from innersearch.language.proving.proof import NO_SEARCH, prove_language
from innersearch.proving.intervals import Interval, OutOfReachError, concatenated
from innersearch.proving.proof import Proof, uncovered
from innersearch.trees.search import Search, search_called
from innersearch.trees.specs import CUSTOM

CHECKED_FILES = [
    TENSORS,
    settings.CONFIG,
    settings.GENERATION,
    settings.TOKENIZER,
    settings.TOKENIZER_CONFIG,
]
# Loading the folder reads none of these. Any other file might change the model.
IDLE_FILES = [
    "README.md",
    "LICENSE",
    "innersearch.json",
    CIRCUIT,
    "*.gguf",
    ".git",
    ".gitattributes",
    ".cache",
    ".DS_Store",
]
MOST_FIXED_NORM = 64  # of a token, apart from what the trained layers write into a step
NOTHING = 2.0**-100  # all that the bounds' own rounding leaves in a register that nothing writes


def prove_folder(folder: Path, nodes: int | None = None, subject: str | None = None) -> Proof:
    """Try to prove that the trained Llama in a folder is right on trees of up to `nodes` nodes.

    By default that is as many as it has names. `subject` names the Llama in the statement.
    """
    if not (folder / settings.CONFIG).is_file():
        raise InputError(f"{folder} has no {settings.CONFIG}; name the folder of a compiled Llama")
    try:
        config = settings.read_config(folder)
        search = _claimed_search(config)
        names = config.language.nodes
        if nodes is not None and nodes > names:
            raise InputError(f"{folder} has names for {names:,} nodes, and not for {nodes:,}")
        _require_no_other_files(folder)
        words = settings.read_words(folder, config)
        places = read_places(folder, config)
        weights = trained_network_in(read_llama(folder, config), words, places)
    except OutOfReachError as error:
        return uncovered(str(error))
    with (folder / TENSORS).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    subject = f"{subject or f'the Llama in {folder}'}, computing in float32 or better,"
    return prove_language(weights, search, names if nodes is None else nodes, subject, digest)


def trained_network_in(llama: Llama, words: Words, x: Places) -> Weights:
    """Return the trained network that the Llama computes, within the allowances of its bounds.

    Raise `OutOfReachError` if that cannot be shown.
    """
    names = names_in(llama, words, x)
    *fixed_layers, first, last = llama.layers
    tokens = embedded(llama, words, x)
    for layer in fixed_layers:
        tokens = after_heads(tokens, layer.heads, llama, x)
        tokens = after_mlp(tokens, layer.mlp, llama, x)
    _require_errors_within_allowance(error_of_edges_and_steps(tokens, x), llama, x)
    _require_small(tokens)

    weights = heads_in("first", first.heads, tokens, llama, x) | first_mlp_in(first.mlp, x)
    tokens = after_heads(tokens, first.heads, llama, x)
    prompt = after_mlp(tokens[rows_of(PROMPT)], first.mlp, llama, x)
    _require_small(prompt[rows_of(EDGES)])
    # The trained network's bounds will show that all it writes into a step is within MOST_NORM.
    steps = _with_range(tokens[rows_of(STEPS)], x.scalars, 0)
    _require_small(steps)
    steps = _with_range(steps, x.scalars, MOST_NORM)

    weights |= heads_in("last", last.heads, concatenated([prompt, steps]), llama, x)
    last_mlp, other_units = last_mlp_in(last, names[0], x)
    # The last heads and the trained units write only to these registers, so this range covers them.
    steps = _with_range(steps, x.trained, 2 * MOST_NORM)
    _require_plain_logits(after_mlp(steps, other_units, llama, x), names, llama, words, x)
    return weights | last_mlp


def error_of_edges_and_steps(tokens: Interval, x: Places) -> float:
    """Return how far the trained layers' inputs may lie from those that the network assumes.

    For a name, that is a share of each coordinate.
    """
    errors = []
    for row, context in enumerate(CONTEXTS):
        is_edge = context.level is not None
        names = [
            (x.parent, PATTERNS[:, [TWO_BACK]] * is_edge),
            (x.child, PATTERNS[:, [ONE_BACK]] * is_edge),
        ]
        code = LEVEL_CODE[context.level] if is_edge else np.zeros(1)
        numbers: list[tuple[np.ndarray, np.ndarray]] = [(x.code, code)]
        if context.is_step:
            # Both nodes of `<go>` are the top, whose name it carries itself.
            names.append((x.previous, PATTERNS[:, [OWN if context.word == GO else ONE_BACK]]))
            names += [(x.current, PATTERNS[:, [OWN]]), (x.written, np.zeros(1))]
            numbers.append((x.scalars, np.eye(1, len(x.scalars))))
            if any(tokens[row][:, read].size.max() > NOTHING for read in x.reads):
                return np.inf
        errors += [(tokens[row][:, place] - wanted).size.max() / ENTRY for place, wanted in names]
        errors += [(tokens[row][:, place] - wanted).size.max() for place, wanted in numbers]
    return float(max(errors))


def _require_errors_within_allowance(input_error: float, llama: Llama, x: Places) -> None:
    """Check that an input's error, a norm's and one linear map's are within the allowances."""
    mean_square = (MOST_NORM + 2 * MOST_FIXED_NORM) ** 2 / llama.embeddings.shape[1]
    norm_error = 1.01 * mean_square / (2 * llama.epsilon) + FUNCTION_ERROR
    matrices = [llama.unembeddings]
    roundings = []
    for layer in llama.layers[2:]:
        outputs = np.hstack([head.output for head in layer.heads])
        matrices += [*layer.mlp, outputs, *(head.value for head in layer.heads)]
        roundings += [score_form(head, llama, x).roundings for head in layer.heads]
    terms = max(np.count_nonzero(matrix, axis=1).max(initial=0) for matrix in matrices)
    map_error = input_error + norm_error + (terms + NORM_ROUNDINGS) * ROUNDING
    score_error = 2 * (input_error + norm_error) + max(roundings) * ROUNDING
    if not (map_error <= MAP_ERROR and score_error <= SCORE_ERROR):
        raise OutOfReachError(
            "its first two layers and its norms are not shown to give the search its edges and "
            "steps within float32's allowance"
        )


def _require_plain_logits(
    steps: Interval, names: np.ndarray, llama: Llama, words: Words, x: Places
) -> None:
    """Check that a step's logits are the overlaps of what it wrote, but for a small rest."""
    scale = llama.unembeddings[words.end, x.written[0]] / names[0, 0]
    rest = llama.unembeddings.copy()
    rest[np.ix_(np.array([words.end, *words.names]), x.written)] -= scale * names
    largest_rest = (abs(rest) @ steps.size.max(axis=(0, 1))).max()
    # Two logits have such a rest. That leaves most of the margin for what `written` held before.
    if not (scale > 2.0**-20 and largest_rest <= scale * NEEDED_MARGIN / 8):
        raise OutOfReachError(
            "its logits are not shown to follow the written name, or a good prompt may get <error>"
        )


def _require_small(tokens: Interval) -> None:
    if np.linalg.norm(tokens.size.max(axis=1), axis=1).max() > MOST_FIXED_NORM:
        raise OutOfReachError("its tokens may grow so large that a norm changes them")


def _with_range(tokens: Interval, coordinates: np.ndarray, size: float) -> Interval:
    """Return the tokens with the range from -size to size in these coordinates."""
    low, high = tokens.low.copy(), tokens.high.copy()
    low[..., coordinates], high[..., coordinates] = -size, size
    return Interval(low, high)


def _claimed_search(config: Config) -> Search:
    """Return the search that a config names. That is only a claim, which the proof then tests."""
    name = config.innersearch_search
    if name == CUSTOM:
        raise OutOfReachError(NO_SEARCH)
    try:
        if search := search_called(name):
            return search
    except InputError:
        pass
    raise OutOfReachError(f"its {settings.CONFIG} names {shown(name)}, which is no search")


def _require_no_other_files(folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        if path.name not in CHECKED_FILES and not any(map(path.match, IDLE_FILES)):
            raise OutOfReachError(f"it also holds {path.name}, which a runtime may read")
