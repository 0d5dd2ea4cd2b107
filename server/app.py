"""Puts the web application together."""

from typing import Any

from flask import Flask, Response

import templates
from server import error_pages, guides, openapi, page_frame, security, web
from server.accounts import views as accounts_views
from server.competition import api as competition_api
from server.competition import dataset
from server.competition import views as competition_views
from server.leaderboard import api as leaderboard_api
from server.leaderboard import replay
from server.leaderboard import views as leaderboard_views
from server.operations import health, logs
from server.organizer import views as organizer_views
from server.reports import api as reports_api
from server.reports import views as reports_views
from server.site import Site
from server.submissions import api as submissions_api
from server.submissions import overlay_views
from server.submissions import views as submissions_views

MAX_ORDINARY_REQUEST_BYTES = 1 << 20

BLUEPRINTS = (
    health.pages,
    accounts_views.pages,
    organizer_views.pages,
    competition_views.pages,
    dataset.pages,
    leaderboard_views.pages,
    submissions_views.pages,
    overlay_views.pages,
    reports_views.pages,
    guides.pages,
    competition_api.api,
    leaderboard_api.api,
    submissions_api.api,
    reports_api.api,
)


def create_app(site: Site) -> Flask:
    app = Flask(__name__, template_folder=templates.FOLDER, static_folder=templates.FOLDER / "static")
    app.extensions["site"] = site
    app.secret_key = site.secret_key
    app.config["MAX_CONTENT_LENGTH"] = MAX_ORDINARY_REQUEST_BYTES
    app.request_class = web.UploadRequest
    app.url_map.converters["id"] = web.IdConverter
    logs.register(app)
    app.teardown_appcontext(web.close_db)
    error_pages.register(app)
    page_frame.register(app)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)

    @app.get("/api/v1/openapi.json")
    @openapi.operation({200: dict[str, Any]})
    def get_openapi() -> Response:
        """This document."""
        return web.json_response(openapi.document(app))

    replay.register(app, site)
    security.register(app, site.settings)
    return app
