"""images.json: a split's images and classes in COCO's form, without labels."""

from pathlib import Path, PurePosixPath
from typing import Annotated

import msgspec
import numpy as np

from evaluator.errors import Refused
from evaluator.splits.split import Catalogue, Images, ObjectClass
from evaluator.text import decode_text, printable
from evaluator.tracks import DEFAULT_TRACK

_Size = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Info(msgspec.Struct):
    track: str = DEFAULT_TRACK


class _Image(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
    file_name: str
    width: _Size
    height: _Size


class _Category(msgspec.Struct, omit_defaults=True):
    id: int
    name: str
    keypoints: tuple[str, ...] = ()


class _Listing(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category]
    info: _Info = msgspec.field(default_factory=_Info)


def published_name(catalogue: Catalogue, row: int) -> str:
    name = catalogue.images.names[row]
    if catalogue.aliases is None:
        return name
    return f"{catalogue.aliases[row]}{PurePosixPath(name).suffix.lower()}"


def write_listing(catalogue: Catalogue, track_name: str) -> bytes:
    images = catalogue.images
    ids = images.ids if catalogue.aliases is None else catalogue.aliases
    listed = [
        {
            "id": int(ids[row]),
            "file_name": published_name(catalogue, row),
            "width": int(images.widths[row]),
            "height": int(images.heights[row]),
            **{name: column[row].tolist() for name, column in images.inputs.items()},
        }
        for row in np.argsort(ids).tolist()
    ]
    categories = [_Category(*known) for known in catalogue.classes]
    return msgspec.json.encode({"images": listed, "categories": categories, "info": _Info(track_name)})


def read_listing(path: Path) -> tuple[str, Catalogue]:
    """The track's name and the catalogue."""
    try:
        listing = msgspec.json.decode(decode_text(path.read_bytes(), str(path)), type=_Listing)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(
            f"{path} is not a list of images and classes in COCO's form ({printable(str(error))}). "
            "Download images.json from the phase's page."
        ) from None
    listed = sorted(listing.images, key=lambda image: image.id)
    images = Images(
        ids=np.array([image.id for image in listed], np.int64),
        names=tuple(image.file_name for image in listed),
        widths=np.array([image.width for image in listed], np.int32),
        heights=np.array([image.height for image in listed], np.int32),
        metadata=({},) * len(listed),
    )
    classes = tuple(ObjectClass(one.id, one.name, one.keypoints) for one in listing.categories)
    return listing.info.track, Catalogue(images, classes)
