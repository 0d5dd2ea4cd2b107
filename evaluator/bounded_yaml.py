"""YAML from strangers: plain data only, in bounded time and memory.

Values are built straight from libyaml's events. That is several times faster than PyYAML's loader,
which first makes a tree of nodes, recursively and without bounds.
"""

import re
from collections import Counter
from typing import Any

import yaml

from evaluator.errors import Refused
from evaluator.text import decode_text, printable, quoted

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000
"""How many values aliases may repeat, beyond one for each byte of the file."""

_TAG = "tag:yaml.org,2002:"
_SCALAR_TAGS = {_TAG + kind for kind in ("str", "int", "float", "bool", "null")}
_COLLECTION_TAGS = {None, "!", _TAG + "seq", _TAG + "map", _TAG + "python/tuple"}
_MERGE = "<<"
"""As a key it merges only without quotes, and is then this very object."""
_DECIMAL = re.compile(r"-?[0-9]{1,20}\.[0-9]{1,20}")
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep. Flatten them."


class _Fault(Exception):
    """A cause and its mend, still without the place."""


def load_yaml(data: bytes, name: str, *, max_collections: int | None = None) -> Any:
    """What `yaml.safe_load` gives, except that dates stay text and a repeated key is refused."""
    parser = yaml.CSafeLoader(decode_text(data, name))
    builder = _Builder(parser, len(data) + MAX_ALIASED_VALUES, max_collections or len(data))
    try:
        return builder.document()
    except _Fault as fault:
        raise Refused(f"{name}, line {builder.place.start_mark.line + 1}: {fault}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting" in str(error.problem):  # Newer libyaml has its own bound, and reads ahead.
            raise Refused(f"{name}, line {line}: {_TOO_DEEP}") from None
        raise Refused(
            f"{name}, line {line}: this is not valid YAML ({printable(str(error.problem))}). "
            "Check that the file is not cut off, that it is indented with spaces, "
            "and that its quotes are straight and closed."
        ) from None
    except yaml.YAMLError:
        raise Refused(f"{name}: this is not YAML, since it holds control characters.") from None


class _Builder:
    def __init__(self, parser: Any, aliased_values: int, collections: int) -> None:
        self.parser = parser
        self.aliased_values_left = aliased_values
        self.collections_left = collections
        self.place: Any = None
        self.values = 0
        self.deepest = 0
        self.plain_scalars: dict[str, Any] = {_MERGE: _MERGE}
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        """A value, its expanded size and its height."""

    def document(self) -> Any:
        self.parser.get_event()
        if type(self.parser.get_event()) is yaml.StreamEndEvent:
            return None
        [value] = self.children(0)
        self.place = self.parser.get_event()
        if type(self.place) is not yaml.StreamEndEvent:
            raise _Fault("a second YAML document begins here. Put everything into one.")
        return value

    def children(self, depth: int) -> list[Any]:
        """The values up to the end of the collection or document that has just begun."""
        next_event, known = self.parser.get_event, self.plain_scalars
        values: list[Any] = []
        while True:
            event = next_event()
            kind = type(event)
            if kind is yaml.ScalarEvent:
                if event.implicit[0] and event.value in known:
                    value = known[event.value]
                else:
                    value = self.scalar(event)
                if event.anchor:
                    self.anchors[event.anchor] = (value, 1, 0)
                values.append(value)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                values.append(self.collection(event, depth + 1))
            elif kind is yaml.AliasEvent:
                values.append(self.alias(event, depth))
            else:
                self.values += len(values)
                return values

    def scalar(self, event: Any) -> Any:
        self.place = event
        text, tag = event.value, event.tag
        if event.implicit[0]:
            if _DECIMAL.fullmatch(text):  # These seldom repeat, and PyYAML's way takes ten times as long.
                return float(text)
            # Long numbers, sexagesimal ones above all, take quadratic time to convert.
            tag = self.parser.resolve(yaml.ScalarNode, text, event.implicit) if len(text) < 100 else None
        elif tag not in _SCALAR_TAGS and tag not in (None, "!"):
            raise _Fault(_unsafe(tag))
        value = text
        if tag in _SCALAR_TAGS and len(text) < 100:
            try:
                value = self.parser.yaml_constructors[tag](self.parser, yaml.ScalarNode(tag, text))
            except (ValueError, LookupError):
                raise _Fault(f"{quoted(text)} is no {tag.removeprefix(_TAG)}. Put it in quotes.") from None
        if event.implicit[0] and len(self.plain_scalars) < 100_000:
            self.plain_scalars[text] = value
        return value

    def collection(self, event: Any, depth: int) -> Any:
        self.place = event
        if event.tag not in _COLLECTION_TAGS:
            raise _Fault(_unsafe(event.tag))
        self.collections_left -= 1
        if self.collections_left < 0:
            raise _Fault("this is more than we read as YAML. Write the same data as JSON.")
        values_before, deepest_outside, self.deepest = self.values, self.deepest, 0
        self.reach(depth)
        value: Any = self.children(depth)
        if type(event) is yaml.MappingStartEvent:
            self.place = event
            value = _mapping(value[::2], value[1::2])
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - values_before, self.deepest - depth + 1)
        if deepest_outside > self.deepest:
            self.deepest = deepest_outside
        return value

    def alias(self, event: Any, depth: int) -> Any:
        self.place = event
        if event.anchor not in self.anchors:
            raise _Fault(f"the alias {quoted(event.anchor)} has no finished anchor before it. Add one.")
        value, size, height = self.anchors[event.anchor]
        self.reach(depth + height)
        self.values += size
        self.aliased_values_left -= size
        if self.aliased_values_left < 0:
            raise _Fault("aliases expand to far more than the file's size. Write it without aliases.")
        return value

    def reach(self, depth: int) -> None:
        if depth > self.deepest:
            self.deepest = depth
            if depth > MAX_DEPTH:
                raise _Fault(_TOO_DEEP)


def _mapping(keys: list[Any], values: list[Any]) -> dict[Any, Any]:
    try:
        mapping = dict(zip(keys, values, strict=True))
    except TypeError:
        raise _Fault("a key here is a list or a mapping. Put it in quotes.") from None
    if len(mapping) < len(keys):
        [(repeated, _)] = Counter(keys).most_common(1)
        raise _Fault(f"the key {quoted(repeated)} occurs twice in the block that begins here. Join the two.")
    if _MERGE in mapping and any(key is _MERGE for key in keys):
        merged = mapping.pop(_MERGE)
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise _Fault("`<<` takes mappings only. Put it in quotes.")
            for key, value in defaults.items():
                mapping.setdefault(key, value)
    return mapping


def _unsafe(tag: str) -> str:
    return (
        f"the tag {printable(tag.replace(_TAG, '!!'), 80)} is not plain data. "
        "Convert values with float() or tolist(), and write them with yaml.safe_dump."
    )
