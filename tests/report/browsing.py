"""What a user does in the review page, and the inboxes that the tests review."""

import shlex
from pathlib import Path

import numpy as np

from tests.cli.conftest import read_csv
from tests.world.worlds import STREAM, open_model
from zsl_jax import cli

PAGE, LABELS = "review/review.html", "review/labels.csv"


def run(line, status=0):
    assert cli.run(shlex.split(line.removeprefix("zsl-jax "))) == status


def saved(page, path=LABELS):
    """Saves the labels, and returns the file's rows."""
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    page.click("#notice button")
    return read_csv(path)


def labels(page, path=LABELS):
    return {row["id"]: row["class"] for row in saved(page, path) if row["class"]}


def loaded(page, path, choice=None):
    """Loads a file, and returns what the page says."""
    page.set_input_files("#file", path)
    if choice:
        page.click(choice)
    said = page.locator("#notice[open] p").text_content()
    page.click("#notice button")
    return said


def command(page):
    return page.text_content("#command")


def ids(page):
    return page.locator("article").evaluate_all("all => all.map(each => each.ariaLabel)")


def card(page, title):
    return page.locator("article").and_(page.get_by_label(title, exact=True))


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name_it(page, text):
    press(page, "o")
    page.keyboard.insert_text(text)
    press(page, "Enter")


def answer(page, truth, count, view="doubt"):
    """Labels so many open cards of a view truly, and returns their titles."""
    page.select_option("#view", view)
    page.evaluate("document.activeElement.blur()")
    press(page, "ArrowRight")
    titles = []
    for _ in range(count):
        titles.append(focused(page))
        name_it(page, truth[titles[-1]])
    return titles


def lay_out_rows(rows=slice(None, None, 4), frames=1):
    """Writes a model, and some of the stream as inbox.npy, in bursts of so many `frames`.

    Returns each id's true label. events.csv names the bursts by their rows of the stream.
    """
    sources = np.arange(len(STREAM.labels))[rows].repeat(frames)
    noise = np.random.default_rng(0).normal(size=(len(STREAM.labels), frames, 32))
    shakes = noise[sources, np.arange(len(sources)) % frames]
    np.save("inbox.npy", STREAM.features[sources] + 0.3 * shakes)
    lines = [f"{row},burst {source}" for row, source in enumerate(sources)]
    Path("events.csv").write_text("\n".join(["id,event", *lines]))
    open_model().save("model.zsl")
    answers = STREAM.answers()
    return {str(row): answers[source] for row, source in enumerate(sources)}
