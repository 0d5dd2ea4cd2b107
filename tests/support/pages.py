"""Reads a page as its reader would, and holds it to the rules that every page must keep."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

VOID = {"br", "hr", "img", "input", "link", "meta"}
AWKWARD_NAMES = ["<script>alert(1)</script>", "=1+1", "Équipe 机器人", "\"'><img src=x>", "{{ 7 * 7 }}"]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, {name: value or "" for name, value in attrs})
        if tag in VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data):
        self.tree.data(data)


def text_of(element):
    return " ".join(" ".join(element.itertext()).split())


class Page:
    def __init__(self, html):
        parser = _Parser()
        parser.feed(html)
        self.root = parser.tree.close()
        self.text = text_of(self.root.find("body"))

    def all(self, tag, class_name=None):
        return [e for e in self.root.iter(tag) if not class_name or class_name in e.get("class", "").split()]

    def link(self, label):
        return next(link.get("href") for link in self.all("a") if text_of(link) == label)

    def table(self, label):
        """The body's rows, each from a column's heading to its cell."""
        table = self.root.find(f".//*[@aria-label='{label}']/table")
        headings = [text_of(cell) for cell in table.find("thead/tr")]
        rows = [row for row in table.findall("tbody/tr") if row.get("class") != "group"]
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def column(self, label, heading):
        return [text_of(row[heading]) for row in self.table(label)]


def read(response, status=200):
    assert response.status_code == status, response.text
    page = Page(response.text)
    elements = list(page.root.iter())
    ids = [element.get("id") for element in elements if "id" in element.attrib]
    assert len(ids) == len(set(ids))
    assert len(page.all("h1")) == 1
    for element in elements:
        assert element.tag != "style"
        assert not any(name == "style" or name.startswith("on") for name in element.attrib)
        if element.tag in ("script", "img", "link"):
            assert (element.get("src") or element.get("href") or "").startswith(("/static/", "data:image/"))
        if element.tag == "form" and element.get("method") == "post":
            assert element.find("input[@name='csrf_token']") is not None
    return page
