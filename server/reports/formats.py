"""A report as a file."""

import functools
from collections.abc import Callable
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

import msgspec

import templates
from server.reports.document import Report
from server.reports.export import report_csv
from server.reports.layout import lay_out

if TYPE_CHECKING:
    import typst

_FONT_PACKAGES = ("manimgx_fonts", "noto_cjk_sans_jp_regular")
"""Noto Sans for most scripts and for emoji, and for Chinese, Japanese and Korean."""


class Format(NamedTuple):
    media_type: str
    render: Callable[[Report], bytes]


def _html(report: Report) -> bytes:
    template = templates.standalone_environment().get_template("reports/standalone.html")
    return template.render(sheet=lay_out(report)).encode()


def _pdf(report: Report) -> bytes:
    import typst

    # The words travel as data, so Typst never reads a name as markup.
    return typst.compile(
        (templates.FOLDER / "reports" / "report.typ").read_bytes(),
        sys_inputs={"sheet": msgspec.json.encode(lay_out(report)).decode()},
        font_paths=_fonts(),
        format="pdf",
        timestamp=int(report.made_at.timestamp()),
    )


@functools.cache
def _fonts() -> "typst.Fonts":
    """Without the machine's own, so that a report looks the same wherever it is made."""
    import typst

    return typst.Fonts(include_system_fonts=False, font_paths=[str(files(name)) for name in _FONT_PACKAGES])


def _json(report: Report) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report)) + b"\n"


FORMATS = {
    "html": Format("text/html", _html),
    "pdf": Format("application/pdf", _pdf),
    "csv": Format("text/csv", report_csv),
    "json": Format("application/json", _json),
}


def file_name(report: Report, suffix: str) -> str:
    """A team is named by its number, which suits every header and file system."""
    team = f"-team-{report.teams[0].team_id}" if report.for_team else ""
    return f"{report.phase}-report-{report.number or 'provisional'}{team}.{suffix}"
