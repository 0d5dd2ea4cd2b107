"""Tells from their content which files of an upload hold detections, and in which form."""

import codecs
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from evaluator.errors import Refused
from evaluator.predictions.class_names import names_a_class
from evaluator.predictions.coco import read_document, read_results
from evaluator.predictions.darknet_json import read_darknet_json
from evaluator.predictions.detection_table import (
    HEADER,
    detection_header,
    missing_columns,
    read_detection_table,
)
from evaluator.predictions.draft import Draft
from evaluator.predictions.image_names import names_an_image
from evaluator.predictions.unpacking import Entry, Member
from evaluator.predictions.yolo_text import read_darknet_valid, read_yolo_text, text_stem
from evaluator.splits.split import Catalogue
from evaluator.text import encoding_of, printable

_HEAD_BYTES = 4096
_FORMS = (
    f"Send COCO results as JSON, a table with the columns {HEADER}, YOLO text files, darknet's output, "
    "or TORSO-21's YAML."
)
_JSON_LIST = re.compile(rb"\s*\[\s*(?:[\[\]{]|$)")
_JSON_OBJECT = re.compile(rb"\s*\{")
_JSON_LINES = re.compile(rb"\s*\{[^\n]*\}(?:\r?\n\{|\s*$)")
_JSON_BELOW_TEXT = re.compile(rb'\n[\[{]\s*[{"]')
_TORSO_JSON = re.compile(rb"""["']?images["']?\s*:\s*\{""")
_TORSO_YAML = re.compile(rb"""^["']?images["']?[ \t]*:[ \t]*(?:[\r\n{#&]|$)""", re.MULTILINE)
_NUMBER = rb"[ \t]+[-+.,\d]\S{0,40}"
YOLO_LINE = re.compile(rb"\s*\d\S{0,40}(?:%b){4}" % _NUMBER)
_DARKNET_LINE = re.compile(rb"\s*\S[^\n]{0,200}?(?:%b){5}[ \t]*(?:[\r\n]|$)" % _NUMBER)
_DARKNET_PREFIX = "comp4_det_test_"

Reader = Callable[[bytes, str], Draft]


class Candidate(NamedTuple):
    members: Sequence[Member]
    read: Callable[[], Draft]
    certain: bool = True
    """If not, it is read only for want of anything better, mostly to say what is wrong with it."""


def read_draft(members: Sequence[Member], name: str, catalogue: Catalogue) -> tuple[Draft, list[str]]:
    """The detections, and a notice of any files that were passed over."""
    members = [as_utf8(member) for member in members]
    return read_only_one(_candidates(members, name, catalogue), members, name, _FORMS)


def read_only_one(
    candidates: Sequence[Candidate], members: Sequence[Member], name: str, forms: str
) -> tuple[Draft, list[str]]:
    """`forms` says what to send where there is no candidate."""
    certain = [candidate for candidate in candidates if candidate.certain]
    if len(certain) > 1:
        raise Refused(
            f"{name} holds several sets of predictions: {some_paths([each.members[0] for each in certain])}. "
            "Send just one."
        )
    if not candidates:
        raise _nothing_found(members, name, forms)
    chosen = (certain or candidates)[0]
    used = {id(member) for member in chosen.members}
    unused = [member for member in members if id(member) not in used and member.data]
    return chosen.read(), [f"These files were not read: {some_paths(unused)}."] if unused else []


def as_utf8(member: Member) -> Member:
    encoding = encoding_of(member.data)
    if encoding == "utf-8":
        return member
    if encoding == "utf-8-sig":
        return member._replace(data=member.data.removeprefix(codecs.BOM_UTF8))
    return member._replace(data=member.data.decode(encoding, errors="replace").encode())


def _candidates(members: Sequence[Member], name: str, catalogue: Catalogue) -> list[Candidate]:
    candidates = []
    per_image: list[Member] = []
    per_class: list[tuple[Member, str]] = []
    for member in members:
        head, stem = member.data[:_HEAD_BYTES], text_stem(member)
        is_text = stem != member.path
        if is_text and names_an_image(stem, catalogue):
            per_image.append(member)
        elif document := json_document(member, *_json_readers(head)):
            candidates.append(document)
        elif is_text and (class_name := _class_in_name(stem, head, catalogue)):
            per_class.append((member, class_name))
        elif is_text and YOLO_LINE.match(head):
            per_image.append(member)
        elif document := _text_document(member):
            candidates.append(document)
    if per_image:
        candidates.append(Candidate(per_image, partial(read_yolo_text, per_image, name, catalogue)))
    if per_class:
        files = [member for member, _ in per_class]
        candidates.append(Candidate(files, partial(read_darknet_valid, per_class, name)))
    return candidates


def _json_readers(head: bytes) -> tuple[Reader, Reader]:
    read_list: Reader = read_darknet_json if b'"objects"' in head else read_results
    return read_list, _read_torso if _TORSO_JSON.search(head) else read_document


def json_document(member: Member, read_list: Reader, read_whole: Reader) -> Candidate | None:
    """A list of entries, the same as JSON lines, or a document with `annotations`."""
    data, head = member.data, member.data[:_HEAD_BYTES]
    if _JSON_LIST.match(data):
        return Candidate([member], partial(read_list, data, member.name))
    if not _JSON_OBJECT.match(data):
        return None
    if b"annotations" in data:
        return Candidate([member], partial(read_whole, data, member.name))
    if _JSON_LINES.match(head) and re.search(rb'"(bbox|point|polygon|objects|keypoints)"', head):
        entries = data.replace(b"}\n{", b"},\n{").replace(b"}\r\n{", b"},\n{")
        return Candidate([member], partial(read_list, b"[%b]" % entries, member.name))
    return Candidate([member], partial(_refuse_object, member.name), certain=False)


def _text_document(member: Member) -> Candidate | None:
    if b"\0" in member.data[:_HEAD_BYTES]:
        return None
    if b"(left_x:" in member.data[: 16 * _HEAD_BYTES]:
        return Candidate([member], partial(_refuse_console, member.name), certain=False)
    if _TORSO_YAML.search(member.data, 0, 16 * _HEAD_BYTES):
        return Candidate([member], partial(_read_torso, member.data, member.name))
    if header := detection_header(member.data):
        read = partial(read_detection_table, member.data, member.name, header)
        return Candidate([member], read, certain=not missing_columns(header))
    return None


def _class_in_name(stem: str, head: bytes, catalogue: Catalogue) -> str | None:
    """darknet names a file by a prefix, which users may change, and the class."""
    base = stem.rpartition("/")[2]
    if base.startswith(_DARKNET_PREFIX):
        return base.removeprefix(_DARKNET_PREFIX)
    if not _DARKNET_LINE.match(head):
        return None
    endings = (base[start:] for start in range(max(0, len(base) - 40), len(base)))
    named = (ending for ending in endings if ending[0].isalnum() and names_a_class(ending, catalogue.classes))
    return next(named, None if YOLO_LINE.match(head) else base)


def _read_torso(data: bytes, name: str) -> Draft:
    from evaluator.predictions.torso_yaml import read_torso_yaml  # PyYAML is slow to import.

    return read_torso_yaml(data, name)


def _refuse_object(name: str) -> Draft:
    raise Refused(
        f"{name} is a JSON object without `annotations`, or is cut off before them. "
        "Send a list of COCO results, or a whole COCO document."
    )


def _refuse_console(name: str) -> Draft:
    raise Refused(
        f"{name} is what darknet prints, with scores and boxes rounded. "
        "Add `-out result.json` to its command, and send that file."
    )


def text_above_json(data: bytes, name: str) -> Refused | None:
    if _JSON_BELOW_TEXT.search(data, 0, _HEAD_BYTES):
        return Refused(f"{name}: there is text above the JSON, such as a comment. Remove it.")
    return None


def _nothing_found(members: Sequence[Member], name: str, forms: str) -> Refused:
    if len(members) == 1 and not re.search(rb"\S", members[0].data):
        return Refused(f"{members[0].name} is empty. To say that nothing was detected, send [].")
    if len(members) == 1 and (refusal := text_above_json(members[0].data, members[0].name)):
        return refusal
    if len(members) == 1:
        return Refused(
            f"{members[0].name} is in no form that we know, or is a table without a header. {forms}"
        )
    return Refused(
        f"{name} holds no predictions{f', only {some_paths(members)}' if members else ''}. {forms}"
    )


def some_paths(members: Sequence[Member | Entry]) -> str:
    shown = ", ".join(printable(member.path, 80) for member in members[:3])
    return shown + (f" and {len(members) - 3:,} more" if len(members) > 3 else "")
