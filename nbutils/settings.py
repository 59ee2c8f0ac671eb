"""What all settings and recipes can do: check their values against their annotations, and make a changed copy."""

from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, ClassVar, Self, cast, get_type_hints

from pydantic import Field, TypeAdapter, ValidationError

from nbutils.errors import CourseError

__all__ = ["Amount", "Count", "Settings", "Share", "Whole"]

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@cache
def _validator(kind: Any, name: str) -> TypeAdapter:
    """For the field's value in a list, since pydantic takes no configuration for a bare dataclass."""
    if isinstance(hint := kind.__dataclass_fields__[name].type, str):
        try:
            hint = get_type_hints(kind, include_extras=True)[name]
        except NameError:  # a type that is known only to a type checker
            hint = Any
    in_a_list: Any = GenericAlias(list, hint)
    return TypeAdapter(in_a_list, config={"arbitrary_types_allowed": True, "extra": "forbid"})


@dataclass(frozen=True)
class Checked:
    """Refuses a value that its field's annotation rules out. What JSON made a dict or a list is turned back."""

    def __post_init__(self) -> None:
        for name in (f.name for f in fields(self) if vars(self).get(f.name, f.default) is not f.default):
            value = getattr(self, name)
            try:
                # Strict, or "no" would pass for False and True for 1.
                (checked,) = _validator(cast(Any, type(self)), name).validate_python(
                    [value], strict=isinstance(value, str | bool)
                )
            except ValidationError as error:
                first = error.errors()[0]
                advice = first["msg"].replace(
                    "Input should be", "choose" if "literal" in first["type"] else "it must be"
                )
                inner = "".join(f"{part}: " for part in first["loc"][1:] if isinstance(value, dict))
                raise CourseError(f"The setting {name} cannot be {first['input']!r}: {inner}{advice}.") from None
            if not isinstance(checked, float):  # a 1 that became 1.0 would have another hash
                object.__setattr__(self, name, checked)


class Settings(Checked):
    """The base of a frozen dataclass whose fields may hold further settings."""

    UNUSED: ClassVar[tuple[str, ...]] = ()  # fields of its parts that would change nothing

    def but(self, **changes: Any) -> Self:
        """A copy with these settings changed, wherever they stand: in itself, or in a part such as the model."""
        own = {field.name: changes.get(field.name, getattr(self, field.name)) for field in fields(self) if field.init}
        if unknown := changes.keys() - (known := all_settings(own).keys() - self.UNUSED):
            choices = ", ".join(get_close_matches(min(unknown), known) or sorted(known))
            raise CourseError(f"There is no setting {min(unknown)!r} here: choose from {choices}.")
        for name, part in own.items():
            if isinstance(part, Settings):
                own[name] = part.but(**{key: changes[key] for key in changes.keys() & all_settings(vars(part)).keys()})
        return replace(self, **own)


def all_settings(own: dict[str, Any]) -> dict[str, Any]:
    """Some settings' fields, with those of their parts."""
    parts = (all_settings(vars(part)) for part in own.values() if isinstance(part, Settings))
    return {name: value for part in parts for name, value in part.items()} | own
