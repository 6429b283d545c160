"""Named numbers that kernels and Python both change in place."""

from inspect import get_annotations
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, dataclass_transform

import numpy as np

if TYPE_CHECKING:  # NumPy's stubs forbid a subclass.
    _Scalar = object
else:
    _Scalar = np.void


@dataclass_transform(kw_only_default=True)
class Record(_Scalar):
    """Declared like a dataclass of numbers. An instance is a structured NumPy scalar, which Numba can change."""

    _defaults: ClassVar[dict[str, Any]]
    _layout: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields = get_annotations(cls)
        cls._defaults = {name: vars(cls).get(name) for name in fields}
        for name in fields:  # NumPy's own record class takes ten times as long for each attribute.
            setattr(cls, name, _field(name))
        cls._layout = np.dtype((cls, np.dtype([*fields.items()], align=True)))

    def __new__(cls, **values: Any) -> Self:
        return np.array([tuple((cls._defaults | values).values())], cls._layout)[0]


def _field(name: str) -> property:
    return property(itemgetter(name), lambda self, value: self.__setitem__(name, value))
