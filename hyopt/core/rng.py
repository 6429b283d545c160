"""Sources of random numbers, all derived from the run's seed."""

import hashlib
from typing import Any

import numpy as np

from hyopt.core.jit.decorators import inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIER = np.uint64(0xD1342543DE82EF95)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def stream_key(seed: int | None, purpose: str | bytes) -> int:
    """A 63-bit key. Different purposes give unrelated streams; the truth's seed is None."""
    return int.from_bytes(hashlib.blake2b(repr((seed, purpose)).encode(), digest_size=8).digest()) >> 1


@inlined
def mix(bits: Any) -> Any:
    """Scramble 64 bits, one to one (the finaliser of SplitMix64)."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@inlined
def draw(state: Any) -> Any:
    """The next 64 random bits from a record with a `random` field. NumPy's generators are slower."""
    state.random += _GOLDEN
    return mix(state.random)


@inlined
def following(bits: Any) -> Any:
    """The next word of a linear congruential stream: the cheapest there is, and good in its upper bits."""
    return bits * _MULTIPLIER + _GOLDEN


@inlined
def derive(bits: Any, number: int) -> Any:
    """The `number`th of the random words that `bits` stands for."""
    return mix(bits + np.uint64(number + 1) * _GOLDEN)


@inlined
def below(bits: Any, limit: int) -> int:
    """A number under `limit`, from the lower half of a random word."""
    return np.int64(((bits & np.uint64(0xFFFFFFFF)) * np.uint64(limit)) >> np.uint64(32))  # type: ignore[return-value]


@inlined
def fraction(bits: Any) -> float:
    """A number in [0, 1), from the upper bits of a random word."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53
