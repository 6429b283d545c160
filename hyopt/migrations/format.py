"""A stored format, as the chain of steps from its first version to the present one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

Content = dict[str, Any]


class UnknownFormat(ValueError):
    """Content that no release up to this one wrote."""


@dataclass(frozen=True)
class Format:
    """Step n turns the plain content of version n into that of version n + 1."""

    steps: tuple[Callable[[Content], Content], ...] = ()

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    def upgraded(self, content: Any) -> Content:
        """The content of a file of any version, as this release would have written it."""
        version = content.get("format") if isinstance(content, dict) else None
        if type(version) is not int or version < 1:
            raise UnknownFormat("it has no format number")
        if version > self.version:
            raise UnknownFormat(f"it has format {version}, so upgrade hyopt to read it")
        latest = reduce(lambda older, step: step(older), self.steps[version - 1 :], content)
        return latest | {"format": self.version}
