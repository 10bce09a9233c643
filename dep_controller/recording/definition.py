"""A message type's definition, as a recording carries it for readers who lack the type."""

import re
from importlib import import_module
from typing import Any

_SPELLINGS = {"boolean": "bool", "double": "float64", "float": "float32", "octet": "byte"}
_FIELD = re.compile(r"(?P<list>sequence<)?(?P<item>[\w/]+)(?(list)>)(?P<size>\[\d+\])?")


def type_name(kind: Any) -> str:
    """Such as sensor_msgs/msg/JointState."""
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


def definition(kind: Any) -> str:
    """The text of the type's .msg file, followed by that of each type inside it.

    It comes from the class, since a pip build installs no .msg files.
    """
    sections: list[str] = []
    names = [type_name(kind).replace("/msg/", "/")]
    for name in names:  # Grows as types are found.
        package, _, short = name.partition("/")
        lines = ["=" * 80, f"MSG: {name}"] if sections else []
        fields = getattr(import_module(f"{package}.msg"), short).get_fields_and_field_types()
        for field, spelling in fields.items():
            match = _FIELD.fullmatch(spelling)
            assert match, f"{name}.{field}: bounded types are not supported"
            item, size = match["item"], "[]" if match["list"] else match["size"] or ""
            lines.append(f"{_SPELLINGS.get(item, item)}{size} {field}")
            if "/" in item and item not in names:
                names.append(item)
        sections.append("\n".join(lines) + "\n")
    return "".join(sections)
