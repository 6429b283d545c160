"""How a ledger holds the best distinct solutions of an exact objective."""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.jit.decorators import subroutine
from hyopt.core.spaces import Space

_WORD = 32
"""So many bits are packed into one float, as a whole number."""


class Archive(NamedTuple):
    """Solutions in no order. Rows are floats in every space, so kernels compile once."""

    rows: Floats
    packed: Floats
    """Room for one packed string of bits. It is empty in other spaces, whose rows are not packed."""
    length: int
    tally: Any
    """Its `top_count` rows are in use, and `top_worst` is the next to be replaced."""

    def solutions(self) -> Array:
        rows = self.rows[: self.tally.top_count]
        return unpack_bits(rows, self.length) if len(self.packed) else rows

    def saved(self) -> dict[str, Array]:
        return {"solutions": self.solutions()}

    def restore(self, saved: dict[str, Array]) -> None:
        for row, solution in enumerate(saved["solutions"][: len(self.rows)]):
            if len(self.packed):
                octets = np.packbits(solution != 0, bitorder="little")
                solution = np.pad(octets, (0, -len(octets) % 4)).view("<u4")
            self.rows[row] = solution


def empty_archive(space: Space, capacity: int, tally: Any) -> Archive:
    words = packed_length(space)
    try:
        rows = np.zeros((capacity, words or space.length))  # Memory is taken only as rows are filled.
    except MemoryError:
        raise InputError(
            f"{capacity:,} solutions of {space.length:,} entries do not fit in memory. Lower top_k."
        ) from None
    return Archive(rows, np.zeros(words), space.length, tally)


def packed_length(space: Space) -> int:
    """The floats that hold one packed solution, or 0 in a space whose rows are not packed."""
    return -(-space.length // _WORD) if space.kind == "bits" else 0


def unpack_bits(rows: Floats, length: int) -> Array:
    return np.unpackbits(rows.astype("<u4").view(np.uint8), 1, length, "little").view(np.int8)


@subroutine
def pack_bits(words: Floats, x: Array) -> None:
    for index in range(len(words)):
        bits, word = x[_WORD * index : _WORD * (index + 1)], 0
        for place in range(len(bits)):
            word |= int(bits[place] != 0) << place
        words[index] = word
