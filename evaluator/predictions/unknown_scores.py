"""Scores under a name that we do not know. Read as having none, the file would earn a wrong AP."""

import csv
import re
from collections.abc import Sequence

from evaluator.errors import Refused
from evaluator.predictions.fields import Synonyms, folded
from evaluator.predictions.table import Header
from evaluator.predictions.text_rows import BLOCK_BYTES
from evaluator.text import quoted

_NEVER_SCORES = ("id", "index", "unnamed0", "area", "iscrowd")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)? ?%?", re.IGNORECASE)
_KEY_OF_A_FRACTION = re.compile(rb'"([^"\\]{1,80})"\s*:\s*"?0\.0*[1-9]')


def refuse_unknown_score_column(
    data: bytes, name: str, header: Header, synonyms: Synonyms, harmless_prefixes: Sequence[str] = ()
) -> None:
    """For a table without a score column: any other column of numbers may be it."""
    if "score" in header.columns:
        return
    lines = data[:BLOCK_BYTES].decode(errors="replace").splitlines()[header.line :]
    rows = [
        row
        for row in csv.reader(lines, delimiter=header.separator, skipinitialspace=True)
        if row != header.headings
    ]
    for position, heading in enumerate(header.headings):
        is_row_number = position == 0 and not heading.strip()  # As data frames write it.
        if is_row_number or _is_known(heading, synonyms) or folded(heading).startswith((*harmless_prefixes,)):
            continue
        cells = [cell for row in rows if position < len(row) and (cell := row[position].strip())]
        if 2 * sum(bool(_NUMBER.fullmatch(cell[:40])) for cell in cells) > len(cells):
            raise Refused(
                f"{name}, line {header.line}: there is no column `score`, and column {position + 1}, "
                f"{quoted(heading)}, holds numbers. If they are the scores, call it `score`. "
                "If not, remove it."
            )


def refuse_unknown_score_key(head: bytes, name: str, synonyms: Synonyms) -> None:
    """For JSON without scores. Annotation tools add many numbers, so only a fraction is suspect."""
    for found in _KEY_OF_A_FRACTION.findall(head):
        if not _is_known(key := found.decode(errors="replace"), synonyms):
            raise Refused(
                f"{name}: no entry has a `score`, and {quoted(key)} holds numbers from 0 to 1. "
                "If they are the scores, call that key `score`. If not, remove it."
            )


def _is_known(heading: str, synonyms: Synonyms) -> bool:
    return any(folded(heading) in names for names in (_NEVER_SCORES, *synonyms.values()))
