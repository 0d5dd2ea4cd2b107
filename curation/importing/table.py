"""The table that lists the recordings, a row each."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from curation.importing.frames import VIDEO_SUFFIXES
from evaluator.errors import Refused
from evaluator.predictions.fields import folded
from evaluator.predictions.table import Header, find_header, read_table
from evaluator.text import decode_text, did_you_mean, quoted

RECORDING = "recording"
USUAL_KEYS = ("Location", "League", "donor")
_FILE = "file"
_COLUMNS = {
    RECORDING: ("recording", "recordingname", "recordings"),
    _FILE: ("file", "filename", "path", "video", "folder"),
    "Location": ("location", "venue"),
    "League": ("league",),
    "donor": ("donor", "donatedby"),
}


class Recording(NamedTuple):
    source: Path
    """A video, or a folder of frames."""
    metadata: dict[str, str]
    place: str

    @property
    def name(self) -> str:
        return self.metadata[RECORDING]


def read_recordings(table: Path) -> list[Recording]:
    recordings: dict[str, Recording] = {}
    for place, cells in _rows(table):
        file = cells.pop(_FILE, None)
        if RECORDING not in cells:
            raise Refused(f"{place}: the recording has no name. Fill it in, or remove the row.")
        metadata = {key: " ".join(cell.split()) for key, cell in cells.items()}
        recording = Recording(_source(table.parent, file or cells[RECORDING], place), metadata, place)
        if recordings.setdefault(recording.name.casefold(), recording) is not recording:
            raise Refused(f"{place}: {quoted(recording.name)} is listed twice. Give each row its own name.")
    if not recordings:
        raise Refused(f"{table} lists no recordings. Add a row for each below the header.")
    return list(recordings.values())


def _rows(table: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Without their empty cells."""
    if table.suffix.lower() in {".xlsx", ".xls", ".ods", ".numbers"}:
        raise Refused(f"{table} is a spreadsheet's own file. Save it as CSV.")
    data = decode_text(table.read_bytes(), str(table)).encode()
    header = find_header(data, _COLUMNS)
    if header is None or RECORDING not in header.columns:
        raise Refused(f"{table} has no header. Begin it with the line: recording,location,league,donor")
    for rows in read_table(data, str(table), _with_further_columns(header)):
        for position, cells in enumerate(zip(*rows.cells.values(), strict=True)):
            filled = zip(rows.cells, (cell.replace("\0", "").strip() for cell in cells), strict=True)
            yield rows.place(position), {key: cell for key, cell in filled if cell}


def _with_further_columns(header: Header) -> Header:
    """Any other column with a heading is metadata too."""
    further = {
        heading.strip(): position
        for position, heading in enumerate(header.headings)
        if folded(heading) and position not in header.columns.values()
    }
    return header._replace(columns=header.columns | further)


def _source(folder: Path, name: str, place: str) -> Path:
    """A video's suffix may be left out."""
    path = folder / name.replace("\\", "/")
    if path.is_dir() or (path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()):
        return path
    beside = sorted(path.parent.iterdir()) if path.parent.is_dir() else []
    videos = [file for file in beside if file.stem == path.name and file.suffix.lower() in VIDEO_SUFFIXES]
    if len(videos) == 1:
        return videos[0]
    if videos:
        raise Refused(f"{place}: {quoted(name)} fits {videos[0].name} and {videos[1].name}. Add the suffix.")
    close = did_you_mean(path.name, (file.name for file in beside if file != path))
    raise Refused(
        f"{place}: there is no video or folder {quoted(name)} in {folder.absolute()}.{close} Correct the "
        f"name, or give its path in a column `file`. Videos end in {' '.join(sorted(VIDEO_SUFFIXES))}."
    )
