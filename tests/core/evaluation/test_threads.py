import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hyopt.core.evaluation.threads import Workers


@given(
    st.lists(st.integers(1, 300), min_size=1, max_size=20),
    st.integers(1, 3),
    st.sampled_from([1e-7, 1e-3, 1]),
)
def test_pieces_cover_the_work_in_order_and_keep_to_its_seams(counts, threads, seconds_each):
    seams, workers = [0, *np.cumsum(counts).tolist()], Workers(threads)
    workers._seconds_each, workers._measured_at = seconds_each, 1.0
    pieces = list(workers.spread(seams[-1], lambda start, end: lambda: range(start, end), bool, seams=seams))
    workers.close()
    assert [number for piece in pieces for number in piece] == list(range(seams[-1]))
    if seconds_each == 1:
        assert set(map(len, pieces)) == {1}
    elif threads == 1:
        assert all(
            piece[0] in seams or piece[0] - max(seam for seam in seams if seam < piece[0]) >= 128
            for piece in pieces
        )
