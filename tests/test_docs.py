"""The manual's links lead somewhere, and its command lines name commands and options that exist."""

import re
from pathlib import Path

import click
import pytest

from torsobench.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))

FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"(?:^|[ /])torsobench ([a-z-].*?)(?= [#|>&]|$)", re.MULTILINE)


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def links_of(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def calls_in(text):
    prose = FENCED.sub("", text)
    blocks = [*FENCED.findall(text), *re.findall(r"^    .+", prose, re.MULTILINE)]
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose)]
    return [call for code in blocks + spans for call in CALL.findall(code.replace("\\\n", " "))]


def unknown_words(call):
    words = re.sub(r"[\[\]]", "", call).split()
    command, context = main, click.Context(main)
    while isinstance(command, click.Group) and words and re.match("[a-z]", words[0]):
        name = words.pop(0)
        if not (command := command.get_command(context, name)):
            return [name]
    known = {name for parameter in command.params for name in parameter.opts} | {"--help"}
    return [word for word in words if word.startswith("--") and word.partition("=")[0] not in known]


@each_page
def test_links_and_anchors_lead_somewhere(page):
    for path, anchor in links_of(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(ROOT.glob("docs/**/*.md")) - {ROOT / path for path, _ in links_of(readme)} == set()


@each_page
def test_command_lines_name_what_exists(page):
    assert [(call, word) for call in calls_in(page.read_text("utf-8")) for word in unknown_words(call)] == []


def test_a_wrong_command_line_is_found_in_each_kind_of_code():
    text = (
        "torsobench is not called here, but `torsobench\nscore a --label b` is.\n\n"
        "    torsobench split synth a [--sed 1]  # --not-this\n\n"
        "```sh\n/opt/bin/torsobench admin aply\ntorsobench run a \\\n  --json --fast\n```\n"
    )
    found = {word for call in calls_in(text) for word in unknown_words(call)}
    assert found == {"--label", "--sed", "aply", "--fast"}
