"""Each module or package here, `protocol` aside, is a track and defines `TRACK`."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from typing import TYPE_CHECKING

from evaluator.errors import Refused

if TYPE_CHECKING:
    from evaluator.tracks.protocol import Track

DEFAULT_TRACK = "detection"


@functools.cache
def track_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name != "protocol"]


def get_track(name: str) -> Track:
    if name not in track_names():
        raise Refused(f"There is no track {name!r}. Choose one of: {', '.join(track_names())}.")
    track: Track = importlib.import_module(f"{__name__}.{name}").TRACK
    return track
