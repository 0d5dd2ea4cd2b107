"""Plain data as YAML, straight to libyaml's events.

`yaml.dump` first builds a tree of nodes, which for simulation's labels takes most of a minute.
"""

import functools
import io
from collections.abc import Mapping
from typing import Any

import yaml

_COLLECTIONS = (dict, list, tuple)


def as_yaml(document: Mapping[str, Any]) -> bytes:
    """Without aliases, so that any image's entry can be changed or taken out by itself."""
    output = io.BytesIO()
    dumper: Any = yaml.CSafeDumper(output, encoding="utf-8", allow_unicode=True)

    @functools.lru_cache(maxsize=100_000, typed=True)
    def scalar(value: Any) -> yaml.ScalarEvent:
        node = dumper.represent_data(value)
        may_be_plain = dumper.resolve(yaml.ScalarNode, node.value, (True, False)) == node.tag
        return yaml.ScalarEvent(None, node.tag, (may_be_plain, isinstance(value, str)), node.value)

    def write(value: Any) -> None:
        is_mapping = isinstance(value, dict)
        parts = [part for pair in value.items() for part in pair] if is_mapping else value
        is_flat = not any(isinstance(part, _COLLECTIONS) for part in parts)
        start = yaml.MappingStartEvent if is_mapping else yaml.SequenceStartEvent
        dumper.emit(start(None, None, True, flow_style=is_flat))
        for part in parts:
            if isinstance(part, _COLLECTIONS):
                write(part)
            else:
                dumper.emit(scalar(part))
        dumper.emit(yaml.MappingEndEvent() if is_mapping else yaml.SequenceEndEvent())

    dumper.open()
    dumper.emit(yaml.DocumentStartEvent())
    write(dict(document))
    dumper.emit(yaml.DocumentEndEvent())
    dumper.close()
    return output.getvalue()
