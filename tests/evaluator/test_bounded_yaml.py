import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.bounded_yaml import load_yaml
from evaluator.errors import Refused

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=6)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=4), inner), max_leaves=12
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(values, st.booleans())
def test_equals_pyyaml(value, flow):
    text = yaml.safe_dump([value, value], default_flow_style=flow)
    assert load_yaml(text.encode(), "a.yaml") == yaml.safe_load(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_anchors_merges_and_quotes(encoding):
    text = "a: &a {x: 1, y: 'True'}\r\nb: {<<: *a, x: True}\r\nc: [1, '1', !!str 1, &n 2, *n]"
    assert load_yaml(text.encode(encoding), "a.yaml") == yaml.safe_load(text)


def test_what_only_looks_like_a_decimal():
    text = "[0.5, -0.0, 007.10, +1.5, 1., 1_0.5, 1.5e3, 1.5e+3, 1.2.3, '1.5', 1:30.5, \u0661.5, !!str 1.5]"
    assert repr(load_yaml(text.encode(), "a.yaml")) == repr(yaml.safe_load(text))


def test_the_sign_of_a_merge_is_text_elsewhere():
    assert load_yaml(b"{a: <<, b: [<<], '<<': {c: 1}}", "a.yaml") == {"a": "<<", "b": ["<<"], "<<": {"c": 1}}


def test_a_bound_on_collections():
    assert load_yaml(b"[[], {}]", "a.yaml", max_collections=3) == [[], {}]
    with pytest.raises(Refused, match="more than we read"):
        load_yaml(b"[[], {}]", "a.yaml", max_collections=2)


def laughs():
    return "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 1_000_000, "nested more than"),
        ("a0: &a0 []\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(99)), "nested more than"),
        (laughs(), "aliases expand"),
        ("&a [*a]", "no finished anchor"),
        ("a: 1\nb: !!python/object/apply:numpy.float32 [1]", "line 2: the tag !!python/object"),
        ("a: 1\nb: 2\na: 3", "'a' occurs twice"),
        ("a: &a {}\nb: {<<: *a, <<: *a}", "'<<' occurs twice"),
        ("[1]: 2", "key here is a list"),
        ("a: !!int x", "'x' is no int"),
        ("a: 1\n---\nb: 2", "line 2: a second YAML document"),
        ("a:\n\tb: 1", "line 2: this is not valid YAML"),
        ("a: \x07 bell", "control characters"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, message):
    with pytest.raises(Refused, match=f"^a.yaml.*{message}"):
        load_yaml(text.encode(), "a.yaml")
