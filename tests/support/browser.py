"""Real Chromium, for pages that a test serves on localhost."""

import shutil

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens a page with cookies of its own. Takes Playwright's options, such as `base_url` or `timezone_id`.

    The test fails if a page had a script error, broke the content security policy or lacked a resource.
    """
    contexts, complaints = [], []

    def open_page(**options):
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        refused_on_purpose = set()

        def note_response(response):
            if response.request.resource_type in ("document", "xhr") and response.status < 500:
                refused_on_purpose.add(response.url)

        def note_message(message):
            is_status = message.text.startswith("Failed to load resource")
            if message.type == "error" and not (is_status and message.location["url"] in refused_on_purpose):
                complaints.append(message.text)

        page.on("response", note_response)
        page.on("console", note_message)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
