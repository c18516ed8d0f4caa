"""A function a command. Its docstring is its help. Only those that use a model import JAX."""

import zsl_jax
from zsl_jax import data as datasets
from zsl_jax.data.outputs import check_output
from zsl_jax.files import check_unused


def inspect(data: str, split: str | None) -> None:
    """Show a dataset's sizes, splits and overlaps, and what may spoil a result."""
    print(datasets.format_audit(datasets.audit(datasets.load(data, split))))


def convert(data: str, split: str | None, to: str, out: str) -> None:
    """Write a dataset in another layout."""
    check_unused(out)
    datasets.save(dataset := datasets.load(data, split), out, to)
    print(f"Wrote {out}: {dataset}")


def embed(photos: str, out: str, backbone: str) -> None:
    """Turn photos into features. After an interruption, the same command resumes."""
    print(f"Wrote {out}: {datasets.embed(photos, out, backbone)}")


def fit(data: str, split: str | None, out: str, method: str) -> None:
    """Tune and fit a model on the seen classes, and say what to expect on new ones."""
    check_output(out, data, split)
    model = zsl_jax.fit(data if split is None else datasets.load(data, split), method)
    model.save(out)
    print(f"{model}\nWrote {out}")


def calibrate(
    model: str, data: str, risk: float, confidence: float, classes: str | None, out: str
) -> None:
    """Certify a threshold on labelled test samples of the candidate classes."""
    check_output(out, data, classes)
    loaded = zsl_jax.Model.load(model)
    calibrated = loaded.calibrate(data, risk=risk, confidence=confidence, classes=classes)
    calibrated.save(out)
    assert calibrated.certificate is not None
    outcome = "" if calibrated.certificate.certified else ", which accepts nothing"
    print(f"{calibrated.certificate}\nWrote {out}{outcome}")


def predict(model: str, input: str, classes: str | None, out: str) -> None:
    """Classify samples, and say which predictions to accept."""
    check_output(out, model, input, classes)
    loaded = zsl_jax.Model.load(model)
    predictions = loaded.predict(input, classes)
    predictions.write_csv(out)
    print(f"{predictions}\nWrote {out}")


def search(model: str, gallery: str, query: str, top: int, html: str | None) -> None:
    """Find the samples that suit a description."""
    if html is not None:
        check_output(html, model, gallery)
    hits = zsl_jax.Model.load(model).search(gallery, query, top)
    if html is not None:
        hits.write_html(html)
    print(hits if html is None else f"{hits}\nWrote {html}")
