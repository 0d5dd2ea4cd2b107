"""A scorecard as one file that needs no server."""

from evaluator.scorecard_types import Scorecard
from evaluator.tracks.protocol import Track
from templates import standalone_environment


def render_scorecard(card: Scorecard, track: Track, title: str) -> str:
    template = standalone_environment().get_template("scorecard/standalone.html")
    return template.render(card=card, track=track, title=title)
