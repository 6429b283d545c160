import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyopt.core.jit.decorators import kernel
from hyopt.core.jit.vectors import viewed


def walk_through(matrix, flags, start, stop, step):
    total, last = 0.0, -99
    for last in range(start, stop):
        row = matrix[last]
        row[-1] += last
        matrix[last, np.uint8(0)] = row[1] + len(row) + row.size
        flags[last] = not flags[last - 1]
    for place in range(start, stop, step):
        total = 2 * total + matrix[place, -2] + matrix[:, 1][place] + matrix[place][::-1][0]
    return total, last


compiled = kernel(cached=False)(walk_through)


@given(st.integers(-4, 5), st.integers(-4, 4), st.sampled_from([-3, -1, 1, 2]))
def test_subscripts_and_ranges_mean_what_they_do_in_python(start, stop, step):
    python, native = ([np.arange(18, dtype=np.int32).reshape(6, 3), np.arange(6) % 2 == 0] for _ in range(2))
    assert compiled(*native, start, stop, step) == walk_through(*python, start, stop, step)
    assert all(map(np.array_equal, python, native, strict=True))


def test_a_row_keeps_its_matrix_alive():
    @kernel(allocates=True, cached=False)
    def last_row(count):
        return np.full((2, count), 7.0)[-1]

    row = last_row(1000)
    others = [last_row(1000) for _ in range(5)]
    for other in others:
        other[:] = 0
    assert row.tolist() == [7.0] * 1000


def test_a_users_kernel_keeps_all_of_numbas_language():
    @kernel(allocates=True, cached=False)
    def squares(count):
        return np.array([number * number for number in range(count)]).sum()

    assert squares(4) == 14


@pytest.mark.parametrize("length", [8, 21])
def test_a_view_has_the_whole_words_of_a_vector(length):
    @kernel(cached=False)
    def last_word(octets):
        return viewed(octets, np.uint64)[-1]

    octets = np.arange(length, dtype=np.uint8)
    assert last_word(octets) == octets[: length // 8 * 8].view(np.uint64)[-1]
