"""Components, and the registry that turns a choice into a validated one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator, model_validator

from hyopt.core.errors import InputError, unknown_name
from hyopt.core.spaces import SPACE_KINDS, Space


class Component(BaseModel):
    """Frozen, validated settings. Each field is a setting, and its default is the only default.

    A field whose type is another component is a *slot*: see `slot`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True)

    group: ClassVar[str] = ""
    name: ClassVar[str] = ""
    spaces: ClassVar[tuple[str, ...]] = SPACE_KINDS
    source: ClassVar[str] = ""
    """Where the method is published, for the reference page."""

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise _explain(type(self), error) from None

    @model_validator(mode="before")
    @classmethod
    def _build_slots(cls, settings: Any) -> dict[str, Any]:
        if isinstance(settings, Component):  # Pydantic passes on one that is no instance of a slot's type.
            fitting = [name for name, other in choices(cls.group).items() if issubclass(other, cls)]
            raise InputError(
                f"{settings.label()} does not fit in this place. These do: {', '.join(fitting)}."
            )
        groups = slots(cls)
        return {
            key: build(groups[key], value) if key in groups and value is not None else value
            for key, value in settings.items()
        }

    @classmethod
    def label(cls) -> str:
        """The component as users choose it, such as `crossover=hux`."""
        return f"{cls.group}={cls.name}" if cls.name else cls.__name__

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{**dict(self), **changes})

    def settings(self) -> dict[str, Any]:
        """The name and settings as nested plain values, from which `build` makes an equal component."""
        own = self.model_dump(mode="json", exclude=set(slots(type(self))), fallback=repr)
        parts = {key: part.settings() for key, part in self if key in slots(type(self)) and part}
        return {"name": self.name or type(self).__name__, **own, **parts}

    def check_space(self, space: Space) -> None:
        """Refuse a space that this component does not fit, naming those of its group that do."""
        if space.kind not in self.spaces:
            fitting = [name for name, other in choices(self.group).items() if space.kind in other.spaces]
            raise InputError(
                f"{self.label()} does not work on {space.kind}. These do: {', '.join(fitting) or 'none'}."
            )


Choice = str | Mapping[str, Any] | Component
"""A component, its registered name, or a mapping of its `name` and settings."""
_registered: defaultdict[str, dict[str, type[Component]]] = defaultdict(dict)


def register[ComponentType: type[Component]](
    group: str, name: str
) -> Callable[[ComponentType], ComponentType]:
    """Make a component class selectable as `group=name`."""

    def add(component: ComponentType) -> ComponentType:
        if getattr(component, "group", None) != group:
            raise InputError(f"{component.__name__} must derive from the base class of the {group} group.")
        taken = _registered[group].get(name)
        # Running a notebook cell again redefines the same class, which is no clash.
        if taken and (taken.__module__, taken.__qualname__) != (component.__module__, component.__qualname__):
            raise InputError(f"{group}={name} is taken by {taken.__module__}. Choose another name.")
        component.name = name
        _registered[group][name] = component
        return component

    return add


def groups() -> list[str]:
    """The groups that have a registered component."""
    return sorted(group for group, members in _registered.items() if members)


def choices(group: str) -> dict[str, type[Component]]:
    """A group's components by name."""
    return dict(sorted(_registered.get(group, {}).items()))


def build(group: str, choice: Choice, /, **settings: Any) -> Any:
    """Make a component from its name, or from a mapping of `name` and settings."""
    if isinstance(choice, Component):
        if choice.group != group:
            raise InputError(f"{choice.label()} cannot serve as the {group}.")
        return choice.replace(**settings) if settings else choice
    if isinstance(choice, Mapping):
        settings = {**choice, **settings}
        choice = settings.pop("name", "")
    if not isinstance(choice, str) or choice not in _registered.get(group, {}):
        raise unknown_name(group, choice, choices(group))
    return _registered[group][choice](**settings)


class _SlotDefault(NamedTuple):
    choice: Choice | None


def slot(default: Choice | None = None, description: str = "") -> Any:
    """Declare a field that takes a `Choice`, as in `schedule: Schedule = slot("geometric")`.

    It is None until `Part.resolved` fills it. Only resolved parts run, so its type leaves None out.
    """
    field: Any = Field(None, description=description or f"`{default}` by default.")
    field.metadata += [_SlotDefault(default), WrapValidator(lambda part, check: part and check(part))]
    return field


def slot_default(component: type[Component], key: str) -> Choice | None:
    """The default that `slot` was given."""
    marks = component.model_fields[key].metadata
    return next((mark.choice for mark in marks if isinstance(mark, _SlotDefault)), None)


@cache
def slots(component: type[Component]) -> dict[str, str]:
    """Map the fields that hold other components to those components' groups."""
    return {
        key: kind.group
        for key, field in component.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, Component)
    }


def _explain(component: type[Component], error: ValidationError) -> InputError:
    fault = error.errors()[0]
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause
    key = ".".join(filter(None, [component.group, *map(str, fault["loc"][:1])]))
    if fault["type"] == "extra_forbidden":
        return unknown_name(f"setting of {component.label()}", fault["loc"][-1], component.model_fields)
    if fault["type"] == "missing":
        return InputError(f"{component.label()} needs {key}.")
    return InputError(f"{key}={fault['input']!r} is not valid for {component.label()}: {fault['msg']}.")
