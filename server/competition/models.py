from collections.abc import Hashable
from datetime import datetime

import msgspec
from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from evaluator.budget.profiles import Profile
from evaluator.scorecard_types import Scores
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Track
from server import clock
from server.accounts.models import Team
from server.columns import Packed, Record
from server.competition.rules import CompetitionRules, PhaseRules


class Competition(Record):
    """The one row that holds competition.toml as it was last applied."""

    __tablename__ = "competition"

    id: Mapped[int] = mapped_column(primary_key=True)
    rules: Mapped[CompetitionRules] = mapped_column(Packed(CompetitionRules))
    text: Mapped[str]
    folder: Mapped[str]
    """Where the file's relative paths start."""
    applied_at: Mapped[datetime]


class Split(Record):
    __tablename__ = "splits"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    key: Mapped[bytes]
    """The secret behind the parts, the aliases and the order of frames."""
    public_fraction: Mapped[float]
    open_labels: Mapped[bool]
    has_aliases: Mapped[bool]
    """Teams know its images by alias. That outlasts the opening of its labels, as their files use them."""


class SplitImage(Record):
    """What is settled for good when an image is first imported."""

    __tablename__ = "split_images"

    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    own_id: Mapped[int] = mapped_column(BigInteger)
    alias: Mapped[int]
    is_public: Mapped[bool]
    file_hash: Mapped[str | None]
    """By this, another split that holds the same file puts it in the same part."""


class SplitVersion(Record):
    """A split's labels for one track, and its images, at one time. It never changes."""

    __tablename__ = "split_versions"
    __table_args__ = (UniqueConstraint("split_id", "content_hash"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id"))
    track: Mapped[str]
    content_hash: Mapped[str]
    labels_hash: Mapped[str]
    """The stored file with the packed labels."""
    image_hashes: Mapped[list[str | None]] = mapped_column(Packed(list[str | None]), deferred=True)
    """The stored file of each row's image."""
    created_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())

    split: Mapped[Split] = relationship(lazy="joined")


class Exposure(Record):
    """An image that teams have been able to get, or whose labels they have."""

    __tablename__ = "exposures"

    mark: Mapped[str] = mapped_column(primary_key=True)
    since: Mapped[datetime]
    cause: Mapped[str]


class Basis(msgspec.Struct, frozen=True):
    """The rules of a phase that decide a score."""

    classes: tuple[str, ...]
    where: dict[str, list[str]]
    rule_set: str


class Round(Record):
    """One scoring of a phase's entries on one split version. A board shows one round, never a mix."""

    __tablename__ = "rounds"

    id: Mapped[int] = mapped_column(primary_key=True)
    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"), index=True)
    version_id: Mapped[int] = mapped_column(ForeignKey("split_versions.id"))
    basis: Mapped[Basis] = mapped_column(Packed(Basis))
    started_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())
    shown_at: Mapped[datetime | None]
    floors: Mapped[dict[str, Scores] | None] = mapped_column(Packed(dict[str, Scores]))
    """By part, the summary that an empty file earns. It comes with the round's first score."""
    class_floors: Mapped[dict[str, dict[str, Scores]] | None] = mapped_column(
        Packed(dict[str, dict[str, Scores]])
    )

    phase: Mapped["Phase"] = relationship(back_populates="rounds")
    version: Mapped[SplitVersion] = relationship(lazy="joined")


class Phase(Record):
    __tablename__ = "phases"

    id: Mapped[int] = mapped_column(primary_key=True)
    slug: Mapped[str] = mapped_column(unique=True)
    position: Mapped[int]
    split_id: Mapped[int] = mapped_column(ForeignKey("splits.id"))
    rules: Mapped[PhaseRules] = mapped_column(Packed(PhaseRules))
    profile: Mapped[Profile | None] = mapped_column(Packed(Profile))
    practice_version_id: Mapped[int | None] = mapped_column(ForeignKey("split_versions.id"))
    revealed_at: Mapped[datetime | None]
    images_added_at: Mapped[datetime | None]
    """A model from before then has not run on all of its images."""
    revision: Mapped[int] = mapped_column(default=0)
    """Grows whenever its boards may have changed."""

    split: Mapped[Split] = relationship(lazy="joined")
    practice_version: Mapped[SplitVersion | None] = relationship()
    rounds: Mapped[list[Round]] = relationship(
        back_populates="phase", order_by=Round.id, cascade="all, delete-orphan"
    )
    extensions: Mapped[list["Extension"]] = relationship(cascade="all, delete-orphan")

    @property
    def title(self) -> str:
        return self.rules.title or self.slug

    @property
    def track(self) -> Track:
        return get_track(self.rules.track)

    @property
    def has_private_part(self) -> bool:
        return self.split.public_fraction < 1

    @property
    def shown_round(self) -> Round:
        return next(round_ for round_ in reversed(self.rounds) if round_.shown_at)

    @property
    def pending_round(self) -> Round | None:
        """The re-score that is under way."""
        return None if self.rounds[-1].shown_at else self.rounds[-1]

    @property
    def cache_key(self) -> Hashable:
        """Names the shown round. SQLite gives the ids of a removed phase out again, hence the instant."""
        return self.slug, self.shown_round.id, self.shown_round.started_at

    def touch(self) -> None:
        self.revision += 1


class Extension(Record):
    """A later deadline for one team."""

    __tablename__ = "extensions"

    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"), primary_key=True)
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), primary_key=True)
    closes: Mapped[datetime]
    reason: Mapped[str]

    team: Mapped[Team] = relationship()
