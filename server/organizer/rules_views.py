"""Editing or uploading competition.toml. Nothing is applied that has not been previewed."""

import difflib
import hashlib
from pathlib import Path

import msgspec
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evaluator.errors import Refused
from evaluator.text import decode_text
from server.accounts.access import current_actor
from server.competition import applying
from server.competition.services import current_competition
from server.forms import typed
from server.web import db

FILE_NAME = "competition.toml"

pages = Blueprint("rules", __name__, url_prefix="/rules")


def _applied() -> tuple[str, Path]:
    """The text in force, and where its relative paths start."""
    competition = current_competition(db())
    if competition is None:
        return "", db().site.settings.data_folder
    return competition.text, Path(competition.folder)


def _page(text: str, **shown: object) -> str:
    return render_template("organizer/rules.html", text=text, folder=_applied()[1], **shown)


@pages.get("")
def edit() -> str:
    return _page(_applied()[0])


@pages.post("")
def submit() -> ResponseReturnValue:
    """Applies the text if `previewed` is its seal, and previews it otherwise."""
    text = typed("text")
    try:
        if upload := request.files.get("file"):
            text = decode_text(upload.read(), FILE_NAME)
        text = text.replace("\r\n", "\n")
        before, folder = _applied()
        db().release()
        plan = applying.plan(text.encode(), FILE_NAME, folder)
        seal = _seal(plan)
        if typed("previewed") == seal:
            return _apply(plan)
        outcome = applying.preview(db(), plan)
    except Refused as problem:
        return _page(text, problem=problem), 422
    lines = list(difflib.unified_diff(before.splitlines(), text.splitlines(), lineterm="", n=2))[2:]
    is_stale = bool(typed("previewed"))
    return _page(text, outcome=outcome, seal=seal, lines=lines, is_stale=is_stale), 409 if is_stale else 200


def _seal(plan: applying.Plan) -> str:
    """Changes with the text, with the labels on disk, and when somebody else applies a file."""
    competition = current_competition(db())
    hashes = [read.content_hash for read in plan.reads.values()]
    sealed = [plan.text.strip(), hashes, competition and competition.applied_at]
    return hashlib.sha256(msgspec.json.encode(sealed)).hexdigest()


def _apply(plan: applying.Plan) -> ResponseReturnValue:
    outcome = applying.apply(db(), plan, current_actor())
    flash(
        "Applied. The audit log lists the changes." if outcome.changes else "Saved. No rule changed.", "good"
    )
    return redirect(url_for(".edit"), 303)
