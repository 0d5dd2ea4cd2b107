import itertools
import json

import numpy as np
import pytest

from curation.simulated_predictions import simulate
from evaluator.splits.split import Catalogue
from evaluator.tracks import get_track
from evaluator.tracks.protocol import Upload
from server.reports.likeness import NEAR_IDENTICAL_SHARE, near_identical
from tests.support.labels import make_labels, write_labels


@pytest.fixture
def groups_of(tmp_path):
    write_labels(tmp_path, make_labels(300))
    track = get_track("detection")
    split = track.read_split(tmp_path).split

    def fingerprint(results):
        (tmp_path / "p.json").write_text(json.dumps(results))
        upload = Upload(tmp_path / "p.json", "p.json")
        return track.fingerprint(track.read_predictions(upload, Catalogue(split.images, split.classes)))

    def groups_of(**teams):
        return [group.teams for group in near_identical({k: fingerprint(v) for k, v in teams.items()})]

    return groups_of


def test_copies_are_found_though_rescaled_reordered_thinned_or_nudged(groups_of, tmp_path):
    original, other = (simulate(tmp_path, skill=0.8, seed=seed) for seed in (1, 2))

    assert groups_of(
        original=original,
        other=other,
        rescaled=[{**found, "score": found["score"] / 2} for found in reversed(original)],
        thinned=[found for found in original if found["score"] > 0.5],
        nudged=[{**found, "bbox": [value + 0.1 for value in found["bbox"]]} for found in original],
    ) == [["original", "rescaled", "thinned", "nudged"]]


def test_good_but_independent_detectors_and_empty_files_are_not_flagged(groups_of, tmp_path):
    a, b = (simulate(tmp_path, skill=0.95, seed=seed) for seed in (1, 2))

    assert groups_of(a=a, b=b, empty=[], also_empty=[], tiny=a[:3]) == []


def test_two_hundred_teams_give_what_sets_give():
    rng = np.random.default_rng(0)
    prints = {
        f"t{n}": np.unique(rng.integers(400, size=rng.integers(40, 300))).astype("u8") for n in range(200)
    }
    prints["t150"], prints["t199"], prints["t7"] = prints["t3"][2:], prints["t3"], prints["t198"]
    sets = {team: set(hashes.tolist()) for team, hashes in prints.items()}
    expected = {
        team
        for a, b in itertools.combinations(sets, 2)
        if len(sets[a] & sets[b]) >= NEAR_IDENTICAL_SHARE * min(len(sets[a]), len(sets[b]))
        for team in (a, b)
    }

    groups = near_identical(prints)

    assert [(group.teams, group.share) for group in groups] == [
        (["t3", "t150", "t199"], 1),
        (["t7", "t198"], 1),
    ]
    assert {team for group in groups for team in group.teams} == expected
