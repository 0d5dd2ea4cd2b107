"""Made-up places to play in. Colours are red, green and blue from 0 to 255."""

from dataclasses import dataclass

from curation.scenes.field import FIELDS, Field

Colour = tuple[float, float, float]

HALL = (7.5, 6.0)
"""Half the length and half the width of the room around every field."""


@dataclass(frozen=True)
class Venue:
    name: str
    league: str
    camera_type: str
    turf: Colour
    floor: Colour
    wall: Colour
    light: Colour
    """A factor per channel."""
    grain: float
    """How coarse the turf looks: carpet is smooth, artificial grass is not."""
    noise: float
    """The sensor's standard deviation."""
    natural_light: bool = False
    has_people: bool = True

    @property
    def field(self) -> Field:
        return FIELDS[self.league]


# fmt: off
VENUES = (
    Venue("Synthetic Hall", "HSL", "Synthetic webcam", (94, 118, 54), (135, 130, 132), (185, 182, 175),
          (1.0, 1.0, 0.98), grain=0.17, noise=2.0),
    Venue("Synthetic Atrium", "HSL", "Synthetic industrial camera", (56, 132, 22), (140, 160, 160),
          (120, 140, 135), (0.66, 0.86, 0.82), grain=0.2, noise=3.0, natural_light=True),
    Venue("Synthetic Lab", "SPL", "Synthetic head camera", (52, 122, 76), (110, 112, 125), (205, 205, 200),
          (0.95, 0.98, 1.04), grain=0.07, noise=3.5),
    Venue("Synthetic Arena", "SPL", "Synthetic head camera", (78, 138, 58), (60, 70, 110), (70, 72, 88),
          (1.05, 1.02, 0.94), grain=0.13, noise=2.5, natural_light=True),
    Venue("Synthetic Basement", "HSL", "Synthetic webcam", (62, 108, 60), (140, 112, 84), (150, 135, 115),
          (0.86, 0.82, 0.7), grain=0.15, noise=5.0),
)
SIMULATOR = Venue("Synthetic Stadium", "HSL", "Synthetic pinhole", (72, 124, 48), (96, 98, 102),
                  (130, 140, 155), (1.0, 1.0, 1.0), grain=0.16, noise=0.0, has_people=False)
# fmt: on
