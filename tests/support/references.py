"""A reference entry for tests of the board."""

import json

from server.submissions.references import enter_reference
from tests.support.labels import predict


def enter_perfect_reference(cup, labels, name, description):
    file = cup.folder / "reference.json"
    file.write_text(json.dumps(predict(labels, skill=1)))
    with cup.site.db() as db:
        enter_reference(db, "main", file, name, description)
    cup.work()
