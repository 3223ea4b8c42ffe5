import numpy as np
import pytest

from innersearch.errors import InputError
from innersearch.trees.codes import CodeDictionary
from innersearch.trees.dictionaries import Dictionary


@pytest.mark.parametrize(
    ("nodes", "dimension", "coherence"),
    [
        (14, 16, 0),
        (126, 16, 1 / 4),
        (1022, 32, 1 / 4),
        (2046, 64, 1 / 8),
        (3000, 64, 1 / 4),
        (900, 128, 1 / 8),
        (900, 256, 1 / 16),
    ],
)
def test_the_quick_coherence_is_that_of_the_gram_matrix(nodes, dimension, coherence):
    code = CodeDictionary(nodes, dimension)
    assert code.coherence == Dictionary(code.signs).coherence == coherence


def test_the_largest_code_keeps_a_quarter():
    code = CodeDictionary(65_534)
    assert (code.dimension, code.coherence) == (64, 0.25)
    rows = np.random.default_rng(0).choice(65_536, 50, replace=False)
    assert ((np.abs(code.vectors[rows] @ code.vectors.T) > 0.25).sum(axis=1) == 1).all()


@pytest.mark.parametrize(("nodes", "dimension"), [(65_535, None), (127, 16), (5, 20)])
def test_a_code_that_does_not_exist_is_refused(nodes, dimension):
    with pytest.raises(InputError, match="nodes"):
        CodeDictionary(nodes, dimension)
