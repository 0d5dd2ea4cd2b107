"""From an upload to validated detections."""

from evaluator.predictions.detections import Detections
from evaluator.predictions.forms import read_draft
from evaluator.predictions.uploads import read_upload
from evaluator.predictions.validation import validate
from evaluator.splits.split import Catalogue
from evaluator.tracks.protocol import Upload


def read_detections(upload: Upload, catalogue: Catalogue) -> Detections:
    draft, listed, notices = read_upload(upload, catalogue, read_draft)
    return validate(draft, catalogue, listed, notices)
