"""Each makes its Target in a scratch folder."""

from functools import partial

from tests.fuzz import answers, labels, model_files, predictions, settings

TARGETS = {
    **{track: partial(predictions.target, track) for track in predictions.CASES},
    "answers": answers.target,
    "darknet": model_files.darknet,
    "image": model_files.image,
    "labels": labels.target,
    "settings": settings.target,
}
