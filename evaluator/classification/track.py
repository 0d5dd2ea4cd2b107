"""The part of a track that is the same for any classification."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evaluator.classification.answers import Answers
from evaluator.classification.folders import class_folders, files_in
from evaluator.classification.outcomes import ClassificationOutcomes
from evaluator.classification.reading import read_answers
from evaluator.splits.split import Catalogue, Split
from evaluator.tracks.protocol import Mask, Metric, Shape, Upload


class ClassificationTrack:
    metrics: tuple[Metric, ...] = (
        Metric("precision", "Precision", "Of the answers that give a class, the share that are right."),
        Metric("recall", "Recall", "Of the labels of a class, the share that get it as their answer."),
        Metric("f1", "F1", "The harmonic mean of a class's precision and recall."),
    )
    default_metric = "f1"
    rules: tuple[str, ...] = ("paper",)
    threshold: ClassVar[float] = -np.inf
    """An answer with this probability or less is no answer."""
    suffixes: ClassVar[Collection[str]]
    """Those of its files in a class folder."""

    def sample_files(self, root: Path) -> list[str]:
        return [path for folder in class_folders(root) for path in files_in(folder, self.suffixes)]

    def read_predictions(self, upload: Upload, catalogue: Catalogue) -> Answers:
        return read_answers(upload, catalogue, needs_probabilities=self.threshold >= 0)

    def no_predictions(self) -> Answers:
        return Answers.none()

    def judge(self, split: Split, predictions: Answers, rules: str) -> ClassificationOutcomes:
        return ClassificationOutcomes(split, predictions, self.threshold, self.sketch)

    def sketch(self, split: Split, row: int) -> list[Shape]:
        """A picture needs none."""
        return []

    def second_opinion(
        self, split: Split, predictions: Answers, mask: Mask
    ) -> dict[str, dict[str, float | None]]:
        """A plain count, one image at a time, that shares no code with the scorer."""
        given = zip(predictions.image_rows, predictions.class_rows, predictions.probabilities, strict=True)
        answers = {int(row): int(answer) for row, answer, score in given if score > self.threshold}
        labels = split.labels["classes"].tolist()
        pairs = Counter((labels[row], answers.get(row)) for row in range(len(labels)) if mask[row])
        opinion: dict[str, dict[str, float | None]] = {}
        for row, known in enumerate(split.classes):
            labelled = sum(count for (label, _), count in pairs.items() if label == row)
            answered = sum(count for (_, answer), count in pairs.items() if answer == row)
            opinion[known.name] = dict.fromkeys(("precision", "recall", "f1"), 0.0 if labelled else None)
            if right := pairs[row, row]:
                precision, recall = right / answered, right / labelled
                f1 = 2 * precision * recall / (precision + recall)
                opinion[known.name] = {"precision": precision, "recall": recall, "f1": f1}
        return opinion

    def fingerprint(self, predictions: Answers) -> NDArray[np.uint64]:
        return predictions.fingerprint()

    def warm_up(self) -> None:
        """Nothing here is compiled."""
