"""A user's plug-in: an algorithm with a slot, an operator for it, and a problem that can misbehave."""

import os
import signal
import time
from pathlib import Path
from typing import ClassVar

import numpy as np

import hyopt
from hyopt.core.algorithm import Algorithm, Part


class Leap(Part):
    group: ClassVar[str] = "leap"
    rate: float = 0.5


@hyopt.register("leap", "even")
class Even(Leap):
    pass


@hyopt.register("leap", "sparse")
class Sparse(Leap):
    rate: float = 0.2
    spare: int = 0


@hyopt.register("algo", "guess")
class Guess(Algorithm):
    leap: Leap | None = None
    batch: int = 10

    def default_for(self, slot, problem, space):
        return "even"

    def start(self, evaluator):
        return None

    def advance(self, state, evaluator):
        draws = evaluator.rng.random((self.batch, evaluator.space.length))
        evaluator.evaluate((draws < self.leap.rate).astype(np.int8))


class Binary(hyopt.Problem):
    """A solution's value is the number that it spells, so all values differ."""

    def __init__(self, source):
        self.space, self.source = hyopt.Bits(source.n), source

    def value(self, x):
        source = self.source
        calls[0] += 1
        if source.fault and calls[0] >= source.after and Path("armed").exists():
            Path("struck").touch()
            if source.fault == "raise":
                raise ZeroDivisionError("the objective broke")
            if source.fault == "linger":
                time.sleep(0.002)
            else:
                Path("armed").unlink()
                os.kill(os.getpid(), getattr(signal, source.fault))
        return float(x @ 2 ** np.arange(len(x)))


calls = [0]


@hyopt.register("problem", "binary")
class BinarySource(hyopt.ProblemSource):
    """While the file `armed` exists, a fault strikes from call number `after` on."""

    n: int = 16
    fault: str | None = None
    after: int = 0

    def load(self):
        calls[0] = 0
        return Binary(self)
