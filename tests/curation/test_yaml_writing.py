import random

import yaml

from curation.yaml_writing import as_yaml
from evaluator.bounded_yaml import load_yaml

SCALARS = [
    *(0, 1, 1.0, True, False, None, -7, 2**70, 1e-7, 1e22, 0.1, float("inf")),
    *("1", "1.0", "true", "no", "null", "~", "", " a", "a: b", "#", "*a", "2024-01-01", "12:30", "<<", "="),
    *("two\nlines", "Zürich 東京 ⚽", "it's", '"', "\t", "long words " * 20),
]


def random_value(rng, depth):
    kind = rng.randrange(3) if depth else 0
    if kind == 0:
        return rng.choice(SCALARS)
    values = [random_value(rng, depth - 1) for _ in range(rng.randrange(5))]
    return values if kind == 1 else {rng.choice(SCALARS): value for value in values}


def test_it_writes_what_pyyaml_writes_and_is_read_back():
    rng = random.Random(0)
    for _ in range(200):
        document = {"images": random_value(rng, 4)}
        expected = yaml.dump(
            document, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, default_flow_style=None
        )
        assert as_yaml(document).decode() == expected
        assert repr(load_yaml(as_yaml(document), "labels.yaml")) == repr(document)


def test_a_shared_value_is_written_out_each_time():
    shared = {"Location": "Hall"}
    assert as_yaml({"a": shared, "b": shared}) == b"a: {Location: Hall}\nb: {Location: Hall}\n"
