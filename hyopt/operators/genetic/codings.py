"""Codings: the genes in which a population holds its solutions."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Ints
from hyopt.core.registry import register
from hyopt.core.spaces import Bits, Box, Space


class Coding(Part):
    group: ClassVar[str] = "coding"
    source = "Fouskakis and Draper, section 4.4.7"

    def genes(self, space: Space) -> Space:
        return space

    def encode(self, solutions: Array, space: Space) -> Array:
        return solutions

    def decode(self, genes: Array, space: Space) -> Array:
        return genes


@register("coding", "direct")
class Direct(Coding):
    """Each entry of a solution is a gene."""


@register("coding", "binary")
class Binary(Coding):
    """Each number is a binary numeral, spread evenly over its range: in steps of (b − a) / (2^bits − 1)."""

    spaces = ("integers", "reals")
    bits: int = Field(
        16, ge=1, le=52, description="The bits for a real. Integers get what the widest range needs."
    )

    def width(self, space: Space) -> int:
        return (
            self.bits if space.kind == "reals" else max(int(np.max(space.high - space.low)).bit_length(), 1)
        )

    def genes(self, space: Space) -> Space:
        return Bits(space.length * self.width(space))

    def encode(self, solutions: Array, space: Space) -> Array:
        width = self.width(space)
        shares = (solutions - space.low) / np.where(space.high > space.low, space.high - space.low, 1)
        codes = self.code(np.rint(shares * (2**width - 1)).astype(np.int64))
        return (
            (codes[:, :, None] >> np.arange(width)[::-1] & 1)
            .astype(np.int8)
            .reshape(len(solutions), space.length * width)
        )

    def decode(self, genes: Array, space: Space) -> Array:
        assert isinstance(space, Box)
        width = self.width(space)
        codes = (genes.reshape(-1, width) @ 2.0 ** np.arange(width)[::-1]).astype(np.int64)
        shares = self.number(codes).reshape(len(genes), space.length) / (2**width - 1)
        return space.clipped(space.low + shares * (space.high - space.low))

    def code(self, numbers: Ints) -> Ints:
        return numbers

    def number(self, codes: Ints) -> Ints:
        return codes


@register("coding", "gray")
class Gray(Binary):
    """A binary coding in which neighboring numbers differ in one bit."""

    def code(self, numbers: Ints) -> Ints:
        return numbers ^ (numbers >> 1)

    def number(self, codes: Ints) -> Ints:
        for shift in (1, 2, 4, 8, 16, 32):
            codes = codes ^ (codes >> shift)
        return codes
