from datetime import datetime
from typing import Any, Self

import msgspec
from flask import Blueprint, Response, send_file

from evaluator.budget.profiles import Profile
from evaluator.sandbox.kinds import Kind
from server import openapi
from server.accounts.access import current_viewer, signed_in_required
from server.competition import downloads, schedule
from server.competition.models import Phase
from server.competition.rules import Qualify
from server.competition.services import all_phases, find_phase
from server.web import db, json_response

api = Blueprint("competition_api", __name__, url_prefix="/api/v1")


class PhaseOut(msgspec.Struct, kw_only=True):
    name: str
    title: str
    track: str
    state: schedule.State
    opens: datetime | None
    closes: datetime | None
    accepts: tuple[Kind, ...]
    classes: tuple[str, ...]
    rank_by: str
    daily_limit: int | None
    total_limit: int | None
    publish_images: bool
    profile: Profile | None
    qualify: Qualify | None

    @classmethod
    def of(cls, phase: Phase) -> Self:
        rules, team = phase.rules, current_viewer().team
        return cls(
            name=phase.slug,
            title=phase.title,
            track=rules.track,
            state=schedule.state(phase, team),
            opens=rules.opens,
            closes=schedule.deadline(phase, team),
            accepts=rules.kinds,
            classes=phase.shown_round.basis.classes,
            rank_by=rules.metric,
            daily_limit=rules.daily_limit,
            total_limit=rules.total_limit,
            publish_images=rules.publish_images,
            profile=phase.profile,
            qualify=rules.qualify,
        )


@api.get("/phases")
@openapi.operation({200: list[PhaseOut]})
def list_phases() -> Response:
    """List the phases and their rules."""
    return json_response([PhaseOut.of(phase) for phase in all_phases(db())])


@api.get("/phases/<slug>")
@openapi.operation({200: PhaseOut})
def get_phase(slug: str) -> Response:
    """A phase's rules. With a token, `closes` is your team's own deadline."""
    return json_response(PhaseOut.of(find_phase(db(), slug)))


@api.get("/phases/<slug>/images.json")
@openapi.operation({200: dict[str, Any]}, token=True)
@signed_in_required
def get_image_list(slug: str) -> Response:
    """The images and classes of a phase that publishes them, in COCO's form."""
    return Response(downloads.listing(db(), find_phase(db(), slug)), mimetype="application/json")


@api.get("/phases/<slug>/images.zip")
@openapi.operation({200: "application/zip"}, token=True)
@signed_in_required
def get_images(slug: str) -> Response:
    """The images of a phase that publishes them, with images.json."""
    path = downloads.archive(db(), find_phase(db(), slug))
    return send_file(path, as_attachment=True, download_name=f"{slug}-images.zip", etag=path.stem)
