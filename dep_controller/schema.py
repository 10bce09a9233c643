"""Settings that are declared once: type, default, range and description in one place."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect

from dep_controller.errors import DepError, brief, unknown

T = TypeVar("T")

# Numbers as people type them and JSON does not: .5, 2., +1, 007.
_LOOSE_NUMBER = re.compile(r"(?=\+|-?\.|-?0\d|.*\.(?!\d))[+-]?(\d+\.?|\d*\.\d+)([eE][+-]?\d+)?")
_LONGEST_NUMBER = 40  # characters
_NUMBER_TYPES = inspect.FloatType, inspect.IntType


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of all declared settings. `convert` checks them; the constructor does not."""


class Field(NamedTuple):
    """One declared setting."""

    name: str
    type: inspect.Type
    default: Any
    description: str

    @property
    def help(self) -> str:
        """The description, with the choices and the default."""
        text = self.description
        if isinstance(self.type, inspect.LiteralType):
            text += f" One of: {', '.join(map(str, self.type.values))}."
        return f"{text} Default: {self.default}." if self.default else text


def about(description: str, low: float | None = None, high: float | None = None) -> msgspec.Meta:
    """The description and inclusive range of a setting, for use in `Annotated`."""
    return msgspec.Meta(description=description, ge=low, le=high)


def fields(record: type[msgspec.Struct]) -> Iterator[Field]:
    """The settings that `record` declares."""
    info = inspect.type_info(record)
    assert isinstance(info, inspect.StructType)
    for field in info.fields:
        kind, description = field.type, ""
        if isinstance(kind, inspect.Metadata):
            description = (kind.extra_json_schema or {}).get("description", "")
            kind = kind.type
        yield Field(field.name, kind, field.default, description)


def convert(data: Any, record: type[T]) -> T:
    """Check `data` and build a `record` of it. `2`, `"1e-4"` and `".5"` all count as floats."""
    try:
        return msgspec.convert(_with_loose_numbers(data, record), record, strict=False)
    except msgspec.ValidationError as error:
        raise explain(error, record) from error
    except UnicodeEncodeError as error:
        raise DepError(f"{brief(error.object)!r} is not valid text") from error


def _with_loose_numbers(data: Any, record: Any) -> Any:
    loose = isinstance(data, dict) and {
        name: float(text) if re.search("[.eE]", text) else int(text)
        for name, text in data.items()
        if isinstance(text, str) and len(text) <= _LONGEST_NUMBER and _LOOSE_NUMBER.fullmatch(text)
    }
    if not loose:
        return data
    numbers = (f.name for f in fields(record) if isinstance(f.type, _NUMBER_TYPES))
    return data | {name: loose[name] for name in numbers if name in loose}


def explain(error: msgspec.MsgspecError, record: type) -> DepError:
    """Reword a failed check so that it starts with the name of the setting."""
    # Anchored and strict, since an unknown key may itself look like a place.
    found = re.fullmatch(r"(.*?)(?: - at (`key` in )?`\$\.?([\w.\[\]]*)`)?", str(error), re.DOTALL)
    assert found
    problem, in_key, place = found.groups("")
    if stray := re.fullmatch("Object contains unknown field `(.*)`", problem, re.DOTALL):
        known = [field.encode_name for field in _type_at(place, record).fields]
        problem = str(unknown("setting", stray[1], known))
    elif problem.startswith("Invalid enum value "):
        choices = ", ".join(map(str, _type_at(place, record).values))
        problem = f"{brief(problem.removeprefix('Invalid enum value '))} is not one of: {choices}"
    elif in_key or re.fullmatch("Expected `str`, got `(int|float|bool)`", problem):
        problem = f"a {'key' if in_key else 'name'} must be text; put it in quotes"
    problem = problem.replace("Object missing required field", "missing").replace("`", "'")
    problem = problem[0].lower() + problem[1:]
    return DepError(f"{place}: {problem}" if place else problem)


def _type_at(place: str, record: type) -> Any:
    """The record or the choices declared for a place such as `limits` or `boards[2].mode`."""
    found = _innermost(inspect.type_info(record))
    for step in re.findall(r"[A-Za-z_]\w*", place):
        found = next(_innermost(f.type) for f in found.fields if f.encode_name == step)
    return found


def _innermost(kind: Any) -> Any:
    """The record or the choices inside a list, mapping, optional or annotated type."""
    if kind is None or isinstance(kind, inspect.StructType | inspect.LiteralType):
        return kind
    inner = [getattr(kind, name, None) for name in ("type", "item_type", "value_type")]
    return next(filter(None, map(_innermost, [*inner, *getattr(kind, "types", ())])), None)
