"""A split as bytes. Equal splits give equal bytes, so their hash can name a version."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from evaluator.splits.split import Images, ObjectClass, Split


class _Array(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @classmethod
    def of(cls, array: NDArray[Any]) -> "_Array":
        little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
        return cls(little_endian.dtype.str, array.shape, little_endian.tobytes())

    def array(self) -> NDArray[Any]:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape).copy()


class _Packed(msgspec.Struct, tag_field="format", tag=1, omit_defaults=True):
    track: str
    classes: tuple[ObjectClass, ...]
    ids: _Array
    names: tuple[str, ...]
    widths: _Array
    heights: _Array
    metadata: list[dict[str, str]]
    """The distinct ones: most images share theirs with many others."""
    metadata_rows: list[int]
    labels: dict[str, _Array]
    paths: tuple[str, ...] = ()
    inputs: dict[str, _Array] = {}


def pack(split: Split) -> bytes:
    images = split.images
    distinct: dict[tuple[tuple[str, str], ...], int] = {}
    rows = [distinct.setdefault(tuple(sorted(entry.items())), len(distinct)) for entry in images.metadata]
    packed = _Packed(
        track=split.track,
        classes=split.classes,
        ids=_Array.of(images.ids),
        names=images.names,
        widths=_Array.of(images.widths),
        heights=_Array.of(images.heights),
        metadata=[dict(items) for items in distinct],
        metadata_rows=rows,
        labels={name: _Array.of(split.labels[name]) for name in sorted(split.labels)},
        paths=images.paths,
        inputs={name: _Array.of(images.inputs[name]) for name in sorted(images.inputs)},
    )
    return msgspec.msgpack.encode(packed)


def unpack(data: bytes) -> Split:
    packed = msgspec.msgpack.decode(data, type=_Packed)
    metadata = tuple(packed.metadata[row] for row in packed.metadata_rows)
    sizes = packed.widths.array(), packed.heights.array()
    inputs = {name: column.array() for name, column in packed.inputs.items()}
    images = Images(packed.ids.array(), packed.names, *sizes, metadata, packed.paths, inputs)
    labels = {name: column.array() for name, column in packed.labels.items()}
    return Split(packed.track, images, packed.classes, labels)
