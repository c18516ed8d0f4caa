"""The jobs that measure the model which `zsl-jax fit` makes."""

from typing import Any

from experiments.configs.published.job import NOT_MEASURED, Command, Job, Launch

_DINOV2, _SIGLIP, _BOTH = "{data}/cub-dinov2", "{data}/cub-siglip", "{out}/both/data"
_PHOTOS, _MODEL = "{out}/photos/data", "{here}/model.zsl"
_STUDIES = {
    "open_world.splits": 20,
    "open_world.foreign": "{out}/foreign",
    "open_world.open_set": "{data}/cub-tables/open-set-split.json",
}
_CROPPED = {"backbone": "facebook/dinov2-small", "frame": "centre"}
_NAMES_ALONE = {"use": "names", "subject": "bird", "backbone": "google/siglip-base-patch16-224"}


def _fit_and_predict(source: str, data: str, flags: dict[str, Any]) -> list[Command]:
    """Fits a closed world on the source, and predicts the data."""
    return [
        Command("zsl_jax.cli", ["fit", source], flags | {"world": "closed", "out": _MODEL}),
        Command("zsl_jax.cli", ["predict", _MODEL, data], {"out": "{here}/predictions.csv"}),
    ]


def _sources_jobs(name: str, data: str, accuracies: dict[str, str]) -> dict[str, Job]:
    """Makes a job for each `--use` that has an accuracy, and one that adds descriptions."""
    jobs = {
        f"sources-{name}-{use.replace(',', '-')}": Job(
            commands=_fit_and_predict(data, data, {"use": use, "subject": "bird"}),
            time=NOT_MEASURED,
            expected=f"Per-class accuracy: {accuracy}",
            page="photos.md",
        )
        for use, accuracy in accuracies.items()
    }
    described = {
        "use": "attributes,names,descriptions",
        "subject": "bird",
        "classes": "{data}/cub-tables/descriptions.csv",
    }
    jobs[f"sources-{name}-attributes-names-descriptions"] = Job(
        commands=_fit_and_predict(data, data, described), time=NOT_MEASURED, expected=NOT_MEASURED
    )
    return jobs


JOBS = {
    "both": Job(
        commands=[
            Command(
                "zsl_jax.cli", ["convert", _DINOV2], {"join": _SIGLIP, "to": "tables", "out": _BOTH}
            )
        ],
        time=NOT_MEASURED,
        expected="Both backbones' features, for later jobs",
    ),
    "field": Job(
        commands=[Command("experiments.field", ["{data}"], {"first_seed": 200})],
        time=NOT_MEASURED,
        expected="Useful: mammals 96%, many-birds 65%, few-birds 26%",
        page="results.md",
    ),
    "foreign": Job(
        commands=[Command("experiments.foreign_pictures", ["{here}"])],
        time=NOT_MEASURED,
        expected="210 pictures, for open-world",
        page="results.md",
    ),
    "open-world": Job(
        commands=[Launch("open_world", _DINOV2, _STUDIES)],
        time=NOT_MEASURED,
        expected="The open world: AURCC 0.166, coverage 61.9%, risk 17.7%",
        page="results.md",
    ),
    "open-world-names": Job(
        commands=[Launch("open_world", _BOTH, {"data.use": "attributes,names"})],
        time=NOT_MEASURED,
        expected=NOT_MEASURED,
    ),
    "names-without-photos": Job(
        commands=_fit_and_predict(f"{_SIGLIP}/classes.csv", _SIGLIP, _NAMES_ALONE),
        time=NOT_MEASURED,
        expected=NOT_MEASURED,
    ),
    "field-guide": Job(
        commands=_fit_and_predict(
            _DINOV2, _DINOV2, {"classes": "{data}/cub-tables/field-guide.csv"}
        ),
        time=NOT_MEASURED,
        expected="Per-class accuracy: 74.4%",
        page="class-tables.md",
    ),
    "avonet": Job(
        commands=_fit_and_predict(_DINOV2, _DINOV2, {"classes": "{data}/cub-tables/avonet.csv"}),
        time=NOT_MEASURED,
        expected="Per-class accuracy: 49.8%",
        page="class-tables.md",
    ),
    "photos": Job(
        commands=[
            Command("zsl_jax.cli", ["embed", "{data}/cub-photos"], _CROPPED | {"out": _PHOTOS})
        ],
        time=NOT_MEASURED,
        expected="The photos' features, for photos-guide",
    ),
    "photos-guide": Job(
        commands=_fit_and_predict(
            _PHOTOS, _PHOTOS, {"classes": "{data}/../cases/typed-tables/guide.csv"}
        ),
        time=NOT_MEASURED,
        expected="Per-class accuracy: 80.0%",
        page="class-tables.md",
    ),
}
JOBS |= _sources_jobs(
    "dinov2", _DINOV2, {"attributes": "84.7%", "names": "23.8%", "attributes,names": "85.7%"}
)
JOBS |= _sources_jobs(
    "siglip", _SIGLIP, {"attributes": "80.2%", "names": "82.4%", "attributes,names": "85.6%"}
)
JOBS |= _sources_jobs(
    "both", _BOTH, {"attributes": "86.0%", "names": "83.4%", "attributes,names": "88.0%"}
)
