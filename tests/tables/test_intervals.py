import numpy as np
import pytest
from scipy import stats

from innersearch.tables.intervals import mean_interval, share_interval


def test_intervals_equal_scipys():
    values = [1.0, 2.5, 2.0, 7.0]
    assert mean_interval(values, -np.inf, np.inf) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    for hits in (0, 3, 10):
        expected = stats.binomtest(hits, 10).proportion_ci()
        assert share_interval(np.arange(10) < hits) == pytest.approx(expected)
