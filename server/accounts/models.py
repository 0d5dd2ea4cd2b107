from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server import clock
from server.columns import Record

Purpose = Literal["member", "team", "organizer", "reset"]


class Team(Record):
    __tablename__ = "teams"
    # A removed team's id is not given out again: its last upload may still be arriving.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    """The name without case and spacing, so that two teams cannot look alike."""
    created_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())


class User(Record):
    """An organizer or a member of one team, never both: an organizer sees what no team may."""

    __tablename__ = "users"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    name_key: Mapped[str | None] = mapped_column(unique=True)
    """None once the user is removed, which frees the name."""
    password_hash: Mapped[str]
    is_organizer: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())

    membership: Mapped["Membership | None"] = relationship(lazy="joined", cascade="all, delete-orphan")

    @property
    def team(self) -> Team | None:
        return self.membership.team if self.membership else None

    @property
    def is_removed(self) -> bool:
        return self.name_key is None


class Membership(Record):
    __tablename__ = "memberships"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), primary_key=True)
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), index=True)

    team: Mapped[Team] = relationship(lazy="joined")


class Token(Record):
    """Without a team it is an organizer's. Without a user it belongs to the team as a whole."""

    __tablename__ = "tokens"

    id: Mapped[int] = mapped_column(primary_key=True)
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"))
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())
    revoked_at: Mapped[datetime | None]

    team: Mapped[Team | None] = relationship(lazy="joined")
    user: Mapped[User | None] = relationship()


class Link(Record):
    """An invitation or a password reset. It works once."""

    __tablename__ = "links"

    id: Mapped[int] = mapped_column(primary_key=True)
    purpose: Mapped[Purpose] = mapped_column(Text)
    secret_hash: Mapped[str] = mapped_column(unique=True)
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id"))
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """Whose password it resets."""
    maker_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    created_at: Mapped[datetime] = mapped_column(default=lambda: clock.now())
    expires_at: Mapped[datetime]
    ended_at: Mapped[datetime | None]

    team: Mapped[Team | None] = relationship()
    user: Mapped[User | None] = relationship(foreign_keys=user_id)
    maker: Mapped[User | None] = relationship(foreign_keys=maker_id)


class Login(Record):
    """A browser that is signed in, by a password or by a token. Deleting it signs the browser out."""

    __tablename__ = "logins"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    token_id: Mapped[int | None] = mapped_column(ForeignKey("tokens.id"))
    expires_at: Mapped[datetime]

    user: Mapped[User | None] = relationship(lazy="joined")
    token: Mapped[Token | None] = relationship()
