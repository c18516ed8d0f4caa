"""The commands behind the manual's figures, by the name of their job.

In a command, {data} is the folder of datasets, {out} that of all jobs, and {here} the job's own.
"""

from experiments.compare import METHODS

_ALL = (*METHODS, "gfzsl", "cada_vae")
_QUICK = "--config.tuning.folds=3 --config.tuning.max_rank=256 --config.tuning.max_validation=1000"
_DINOV2, _SIGLIP, _BOTH = "{data}/cub-dinov2", "{data}/cub-siglip", "{out}/both/data"
_VGG, _2010, _PHOTOS = "{data}/cub-vgg", "{data}/cub2010", "{out}/photos/data"
_AWA, _PLANT = "{data}/awa-handcrafted", "{data}/tennessee-eastman"


def _launch(launcher: str, data: str, flags: str = "", config: str = "cub") -> list[str]:
    inputs = f"--config={config} --config.data.path={data}"
    return [f"experiments.{launcher} {inputs} --workdir={{here}} {flags}"]


def _methods(*names: str) -> str:
    return f'--config.methods="{names}"'


def _deployed(data: str, flags: str) -> list[str]:
    return [
        f"zsl_jax.cli fit {data} {flags} --world=closed --out={{here}}/model.zsl",
        f"zsl_jax.cli predict {{here}}/model.zsl {data} --out={{here}}/predictions.csv",
    ]


def _searched(data: str, level: str, flags: str = "") -> list[str]:
    return _launch("retrieval", data, f"--config.supervision={level} {flags}")


_THREE_FOLDS = "--config.tuning.folds=3"
_SIZED = " ".join(f'--config.grid.{name}.residual_size="(128,)"' for name in ("szsc", "szsc_minus"))
_FAIR = f"--config.climb {_THREE_FOLDS} {_methods(*_ALL)}"
_PAIRED = f"{_THREE_FOLDS} --config.splits=6 --config.seeds=2 {_methods('lad', 'szsc')}"
_PEER = {
    "ridge_units": "absolute",
    "feature_scaling": "raw",
    "attribute_scaling": "unit",
    "feature_ridge": 1000.0,
    "attribute_ridge": 1.0,
}
_AS_PEER = " ".join(f'--config.grid.eszsl.{name}="{(value,)}"' for name, value in _PEER.items())
_HEADS = _methods("score", "prototypes")
_RETRIEVERS = _methods("liad", "nov", "cca", "dap", "ale", "eszsl", "latem")
_TOWER = "google/siglip-base-patch16-224"
_CROPPED = "--backbone=facebook/dinov2-small --frame=centre"
_ITS_VECTORS = f"--config.retrieval.vectors={_TOWER}"
_SOURCES = dict.fromkeys(("attributes", "names", "attributes,names"), "")
_SOURCES["attributes,names,descriptions"] = "--classes={data}/cub-tables/descriptions.csv"

JOBS = {
    "dinov2": _launch(
        "compare", _DINOV2, f"{_FAIR} {_SIZED} --config.splits=5 --config.data.seen_test=0.2"
    ),
    "finetune": _launch("finetune", _DINOV2),
    "before-finetuning": _launch("compare", _DINOV2, _HEADS),
    "after-finetuning": _launch("compare", "{out}/finetune/data", _HEADS),
    "vgg": _launch("compare", _VGG, f"{_FAIR} {_SIZED}"),
    "vgg-peer": _launch("compare", _VGG, f"{_THREE_FOLDS} {_methods('eszsl')} {_AS_PEER}"),
    "awa": _launch("compare", _AWA, _FAIR, "awa"),
    "szsc-figures": _launch(
        "szsc_figures", _VGG, _THREE_FOLDS + " --config.figures.comparison={out}/vgg"
    ),
    "szsc-seeds": _launch("szsc", _DINOV2, _PAIRED, "custom"),
    "gradients-dinov2": _launch("gradients", _DINOV2, config="custom"),
    "gradients-resnet": _launch("gradients", "{data}/cub-resnet", config="custom"),
    "both": [f"zsl_jax.cli convert {_DINOV2} --join={_SIGLIP} --to=tables --out={_BOTH}"],
    "field": ["experiments.field {data} --first_seed=100"],
    "foreign": ["experiments.foreign_pictures {here}"],
    "open-world": _launch(
        "open_world",
        _DINOV2,
        "--config.open_world.splits=20 --config.open_world.foreign={out}/foreign "
        "--config.open_world.open_set={data}/cub-tables/open-set-split.json",
    ),
    "open-world-names": _launch("open_world", _BOTH, "--config.data.use=attributes,names"),
    "abstention-vgg": _launch("abstention", _VGG),
    "abstention-awa": _launch("abstention", _AWA, config="awa"),
    "sensors": _launch("sensors", _PLANT, "--config.sensors.splits=20", "tennessee_eastman"),
    "queries": _launch("queries", _SIGLIP),
    "szsc-names": _launch("szsc", _DINOV2, "--config.data.use=names"),
    "names-without-photos": [
        f"zsl_jax.cli fit {_SIGLIP}/classes.csv --use=names --subject=bird --backbone={_TOWER} "
        "--world=closed --out={here}/model.zsl",
        f"zsl_jax.cli predict {{here}}/model.zsl {_SIGLIP} --out={{here}}/predictions.csv",
    ],
    "field-guide": _deployed(_DINOV2, "--classes={data}/cub-tables/field-guide.csv"),
    "avonet": _deployed(_DINOV2, "--classes={data}/cub-tables/avonet.csv"),
    "photos": [f"zsl_jax.cli embed {{data}}/cub-photos {_CROPPED} --out={_PHOTOS}"],
    "photos-guide": _deployed(_PHOTOS, "--classes={data}/../cases/typed-tables/guide.csv"),
    "search-grounded": _searched(_SIGLIP, "words", _methods("grounded")),
    "search-siglip": _searched(_SIGLIP, "instance", _methods("likelihood")),
    "search-both": _searched(_BOTH, "instance", _methods("likelihood")),
    "search-class": _searched(_2010, "class"),
    "search-instance": _searched(_2010, "instance"),
    "search-words": _searched(_2010, "words", f"{_QUICK} {_RETRIEVERS}"),
    "search-liad": _searched(_SIGLIP, "words", f"{_QUICK} {_methods('liad')}"),
    "search-liad-tower": _searched(_SIGLIP, "words", f"{_QUICK} {_methods('liad')} {_ITS_VECTORS}"),
    "search-why-words": _launch("words", _2010, _QUICK),
    "search-cayley": _searched(_2010, "class", f"{_QUICK} {_methods('liad')}"),
    "search-figures-dinov2": _launch(
        "retrieval_figures", _DINOV2, f"{_QUICK} {_methods('ale', 'eszsl', 'cca', 'liad')}"
    ),
    "search-figures": _launch("retrieval_figures", _2010, _QUICK),
    "search-figures-glyphs": _launch("retrieval_figures", "glyphs", _methods("liad"), "glyphs"),
}
JOBS |= {
    f"sources-{name}-{use.replace(',', '-')}": _deployed(
        data, f"--use={use} --subject=bird {texts}"
    )
    for name, data in {"dinov2": _DINOV2, "siglip": _SIGLIP, "both": _BOTH}.items()
    for use, texts in _SOURCES.items()
}
