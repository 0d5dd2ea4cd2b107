"""Finds the images of one set that are copies of another's: recompressed, resized, or a frame later.

Most frames of a game are green with white lines, so their layout only proposes candidates. Their fine
detail decides, levelled so that one strong line counts no more than the turf and the walls around it.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

Singles = NDArray[np.float32]

THUMBNAIL_SIZE = (80, 60)
_LEAST_SIMILARITY = 0.5
"""A missed copy spoils a hidden split, and a false match only costs an image."""

_SMALL_SIZE, _LAYOUT_SIZE = (20, 15), (12, 9)
_CANDIDATES = 8
_LEAST_LAYOUT_SIMILARITY = 0.6
_SHIFT = 6
"""In pixels of a thumbnail: how far the view may have moved each way."""
_FAINTEST_DETAIL = 0.25
"""In grey levels. Below it, what is left is the camera's and the encoder's, not the scene's."""
_BLACK = 0.15
"""Of the mean brightness."""
_DETAIL_SCALE = 32
_AT_ONCE = 512


class Signature(NamedTuple):
    digest: bytes
    layout: Singles
    detail: NDArray[np.int8] | None
    """None where the image is featureless."""


class Copy(NamedTuple):
    new: int
    public: int
    similarity: float
    is_identical: bool


def signatures_of(thumbnails: Iterable[NDArray[np.uint8]]) -> Iterator[Signature]:
    for thumbnail in thumbnails:
        pixels = thumbnail.astype(np.float32)
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.float32)
        # The edge of a fisheye's circle or of black bars would make all of a camera's frames look alike.
        is_lit = (grey > _BLACK * grey.mean()).astype(np.uint8)
        scene = cv2.erode(is_lit, np.ones((3, 3))).astype(np.float32)
        yield Signature(hashlib.sha256(thumbnail.data).digest(), _layout(pixels, scene), _detail(grey, scene))


def find_copies(new: list[Signature], public: list[Signature]) -> Iterator[Copy | None]:
    """For each new image in turn, the public one that it copies most closely."""
    by_digest = {signature.digest: row for row, signature in enumerate(public)}
    layouts = np.array([signature.layout for signature in public])
    for start in range(0, len(new), _AT_ONCE):
        block = new[start : start + _AT_ONCE]
        for row, alike in enumerate(np.array([one.layout for one in block]) @ layouts.T, start):
            if new[row].digest in by_digest:
                yield Copy(row, by_digest[new[row].digest], 1, is_identical=True)
                continue
            candidates = np.flatnonzero(alike >= _LEAST_LAYOUT_SIMILARITY)
            likeliest = candidates[np.argsort(-alike[candidates], kind="stable")[:_CANDIDATES]].tolist()
            similarity, other = max(
                ((_similarity(new[row], public[i]), i) for i in likeliest), default=(0, 0)
            )
            yield (
                Copy(row, other, similarity, is_identical=False) if similarity >= _LEAST_SIMILARITY else None
            )


def _layout(pixels: Singles, scene: Singles) -> Singles:
    small, weights = (_shrunk(one, _SMALL_SIZE) for one in (pixels, cv2.merge([scene] * 3)))
    layout = _shrunk(_band(small, weights**4, 1, 4), _LAYOUT_SIZE).ravel()
    return np.asarray(layout / (np.linalg.norm(layout) + 1e-3), np.float32)


def _detail(grey: Singles, scene: Singles) -> NDArray[np.int8] | None:
    detail = _band(grey, scene, 0.8, 2.5)
    if detail.std() < _FAINTEST_DETAIL:
        return None
    levelled = detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3) + 1)
    return np.asarray(np.rint(levelled * _DETAIL_SCALE).clip(-127, 127), np.int8)


def _shrunk(image: MatLike, size: tuple[int, int]) -> Singles:
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.float32)


def _band(image: Singles, weights: Singles, finest: float, coarsest: float) -> Singles:
    """What lies between two blurs, in which pixels without weight take no part."""
    fine, coarse = (
        cv2.GaussianBlur(image * weights, (0, 0), sigma) / (cv2.GaussianBlur(weights, (0, 0), sigma) + 1e-6)
        for sigma in (finest, coarsest)
    )
    return np.asarray((fine - coarse) * weights, np.float32)


def _similarity(one: Signature, other: Signature) -> float:
    """The correlation of their details at the best shift."""
    if one.detail is None or other.detail is None:
        return 0
    middle = one.detail[_SHIFT:-_SHIFT, _SHIFT:-_SHIFT].astype(np.float32)
    return float(cv2.matchTemplate(other.detail.astype(np.float32), middle, cv2.TM_CCORR_NORMED).max())
