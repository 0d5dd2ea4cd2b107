"""From an upload to validated detections."""

import msgspec
import numpy as np

from evaluator.errors import Refused
from evaluator.predictions.detections import Detections
from evaluator.splits.split import Catalogue
from evaluator.tracks.protocol import Upload


class _Result(msgspec.Struct, gc=False):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    score: float = 1.0


def read_detections(upload: Upload, catalogue: Catalogue) -> Detections:
    rows = {image_id: row for row, image_id in enumerate(catalogue.images.ids.tolist())}
    if catalogue.aliases is not None:
        rows |= {alias: row for row, alias in enumerate(catalogue.aliases.tolist())}
    classes = {known.id: row for row, known in enumerate(catalogue.classes)}
    try:
        results = msgspec.json.decode(upload.path.read_bytes(), type=list[_Result])
        return Detections(
            image_rows=np.array([rows[result.image_id] for result in results], np.int32),
            class_rows=np.array([classes[result.category_id] for result in results], np.int32),
            boxes=np.array([result.bbox for result in results], np.float64).reshape(-1, 4),
            scores=np.array([result.score for result in results], np.float64),
            is_point=np.zeros(len(results), np.bool_),
            polygon_rows=np.full(len(results), -1, np.int32),
        )
    except msgspec.DecodeError as error:
        raise Refused(f"{upload.name}: {error}.") from None
    except KeyError as error:
        raise Refused(f"{upload.name}: the split has no image or class {error}.") from None
