"""YAML as plain data: it never runs code, and never grows beyond its own size."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent, ScalarEvent
from ruamel.yaml.nodes import MappingNode, ScalarNode

from dep_controller.errors import DepError, brief
from dep_controller.files import MAX_YAML_BYTES, read_text

MAX_DEPTH = 16
_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {
    None,
    *(_TAG + name for name in ("str", "int", "float", "bool", "null", "map", "seq")),
}
# In the indent or after the key, where YAML would take it for a letter.
_PASTED_SPACE = re.compile(r"^[ -]*(\w+: *)?\xa0", re.MULTILINE)
_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # An escape can spell them, and no path can hold them.


def read_yaml(path: Path, words: Collection[str] = ()) -> Any:
    """The data in a file; see `parse_yaml`. Call it inside `blame`."""
    return parse_yaml(read_text(path, MAX_YAML_BYTES), words)


def parse_yaml(text: str, words: Collection[str] = ()) -> Any:
    """The data in YAML text.

    `words` are the keys whose values, or whose values' own keys, stay as they were typed:
    there `007`, `1.10` and `true` are names.
    """
    if len(text) > MAX_YAML_BYTES:
        raise DepError(f"has {len(text):,} characters; the limit is {MAX_YAML_BYTES:,}")
    if found := _PASTED_SPACE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise DepError(f"line {line}: a no-break space, as pasted from a page; use a plain one")
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _PlainComposer
    yaml.composer.words = words
    try:
        return yaml.load(text)
    except MarkedYAMLError as error:
        problem = "a tab; use spaces" if r"character '\t'" in error.problem else error.problem
        raise DepError(f"line {error.problem_mark.line + 1}: {brief(problem)}") from error
    except DepError:
        raise
    except Exception as error:  # ruamel lets assertions and errors of Python's own through.
        raise DepError(f"not valid YAML: {brief(' '.join(str(error).split()))}") from error


class _PlainComposer(Composer):
    words: Collection[str] = ()
    _level = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        """`index` is the key's node for a mapping's value, and None for its key."""
        event = self.parser.peek_event()
        is_key = isinstance(parent, MappingNode) and index is None
        if problem := self._problem(event, is_key=is_key):
            raise DepError(f"line {event.start_mark.line + 1}: {problem}")
        event.anchor = None  # Nothing may refer to it.
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        if node.tag == _TAG + "timestamp":  # No setting is a date, but many a label looks like one.
            node.tag = _TAG + "str"
        if isinstance(index, ScalarNode) and index.value in self.words:
            for word in [key for key, _ in node.value] if isinstance(node, MappingNode) else [node]:
                if isinstance(word, ScalarNode) and word.tag != _TAG + "null":
                    word.tag = _TAG + "str"
        return node

    def _problem(self, event: Any, *, is_key: bool) -> str:
        if isinstance(event, AliasEvent):  # A few of them can expand without bound.
            return f"aliases (*{brief(event.anchor)}) are not supported"
        if event.tag not in _PLAIN_TAGS:
            return f"the tag {brief(event.tag)!r} is not supported"
        if isinstance(event, ScalarEvent):
            return "an escape spells no valid text" if _NO_TEXT.search(event.value) else ""
        if is_key:
            return "a key must be a single word or number"
        return f"nested more than {MAX_DEPTH} deep" if self._level >= MAX_DEPTH else ""
