"""Long lists, the newest first. A page stays the same while new rows arrive."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from flask import request, url_for
from sqlalchemy import Select, func, select
from sqlalchemy.orm import InstrumentedAttribute

from server.web import MAX_ID, db

T = TypeVar("T")

PAGE_LENGTH = 50


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: list[T]
    total: int
    newest_url: str | None
    older_url: str | None


def asked_id(name: str) -> int | None:
    number = request.args.get(name, 0, type=int)
    return number if 0 < number <= MAX_ID else None


def asked_text(name: str) -> str:
    return request.args.get(name, "").replace("\0", "").strip()


def paged(query: Select[T], key: InstrumentedAttribute[int], filters: dict[str, str | int | None]) -> Page[T]:
    def address(before: int | None) -> str:
        kept = {name: value for name, value in filters.items() if value}
        return url_for(request.endpoint or "", before=before, **kept)  # type: ignore[arg-type]

    before = asked_id("before")
    total = db().scalar(select(func.count()).select_from(query.subquery())) or 0
    window = query.where(key < before) if before else query
    rows = list(db().scalars(window.order_by(key.desc()).limit(PAGE_LENGTH + 1)))
    older = address(getattr(rows[PAGE_LENGTH - 1], key.key)) if len(rows) > PAGE_LENGTH else None
    return Page(rows[:PAGE_LENGTH], total, address(None) if before else None, older)
