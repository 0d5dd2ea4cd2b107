import io
import math

from flask import Blueprint, Response, render_template, request
from PIL import Image

from server.accounts.access import current_viewer, signed_in_required
from server.competition.image_metadata import without_metadata
from server.leaderboard.board import choose_view
from server.submissions import overlays
from server.web import db

pages = Blueprint("images", __name__, url_prefix="/submissions/<id:submission_id>/images")


@pages.get("")
@signed_in_required
def worst(submission_id: int) -> str:
    viewer = current_viewer()
    submission = overlays.find_browsable(db(), submission_id, viewer)
    class_name = choose_view(submission.phase, viewer, class_name=request.args.get("class")).class_name
    page = max(request.args.get("page", 1, type=int), 1)
    found = overlays.worst(db(), submission, viewer, class_name, page)
    return render_template(
        "submissions/worst_images.html",
        phase=submission.phase,
        submission=submission,
        class_name=class_name,
        worst=found,
        page=page,
        pages=math.ceil(found.with_mistakes / overlays.PAGE_SIZE),
    )


@pages.get("/<id:number>")
@signed_in_required
def image(submission_id: int, number: int) -> Response:
    submission = overlays.find_browsable(db(), submission_id, current_viewer())
    # A note in the file could turn it, and the labels are in its pixels as they are stored.
    pixels = without_metadata(overlays.image_file(db(), submission, number - 1).read_bytes())
    response = Response(pixels, mimetype=Image.open(io.BytesIO(pixels)).get_format_mimetype())
    response.cache_control.private = response.cache_control.no_cache = True
    return response
