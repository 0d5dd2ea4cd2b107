from evaluator.scorecard_types import ClassScores, Intervals, Scores


class Scored:
    """Looks up the figures of a record that holds a scorecard's headline."""

    __slots__ = ()
    summary: Scores
    intervals: Intervals
    classes: dict[str, ClassScores]

    def score(self, metric: str, class_name: str | None = None) -> float | None:
        value = (self.classes.get(class_name, {}) if class_name else self.summary).get(metric)
        return value if isinstance(value, int | float) else None

    def interval(self, metric: str, class_name: str | None = None) -> list[float] | None:
        intervals = self.classes.get(class_name, {}).get("intervals") if class_name else self.intervals
        return intervals.get(metric) if isinstance(intervals, dict) else None
