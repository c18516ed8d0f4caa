import shutil

import pytest
from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1366, "height": 625}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser, tmp_path, monkeypatch):
    """Opens a page offline. Any error of its script, or any request, fails the test.

    A `fresh` browser has kept nothing.
    """
    monkeypatch.chdir(tmp_path)
    contexts, faults = [], []

    def open_page(path="review.html", fresh=False):
        if fresh or not contexts:
            contexts.append(browser.new_context(offline=True, viewport=LAPTOP))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent))
        page.goto((tmp_path / path).as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
