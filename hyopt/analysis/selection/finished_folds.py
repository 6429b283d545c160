"""The subsets that outer folds have chosen, kept so that a resumed run does not search for them again."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, NonNegativeInt

from hyopt.core.files import replacing
from hyopt.migrations.folds import FOLDS


class Fold(BaseModel, defer_build=True):
    subset: list[bool]
    evaluations: NonNegativeInt


class FinishedFolds:
    """`key` digests all that decides the folds' searches. Without a path, nothing is kept."""

    def __init__(self, path: Path | None, key: str) -> None:
        self._path, self._key = path, key
        self.folds: list[Fold] = []
        with suppress(OSError, ValueError, KeyError, TypeError):  # The folds are then searched again.
            if path and (content := FOLDS.upgraded(json.loads(path.read_bytes())))["key"] == key:
                self.folds = [Fold(**fold) for fold in content["folds"]]

    def add(self, fold: Fold) -> None:
        self.folds.append(fold)
        if self._path:
            content = {"format": FOLDS.version, "key": self._key, "folds": [*map(dict, self.folds)]}
            with suppress(OSError), replacing(self._path) as stream:  # A full disk must not cost the answer.
                stream.write(json.dumps(content).encode())
