"""The jobs that compare classifiers, and those of the selective paper."""

from experiments.configs.published.job import NOT_MEASURED, Job, Launch

_DINOV2, _VGG, _AWA = "{data}/cub-dinov2", "{data}/cub-vgg", "{data}/awa-handcrafted"
_ALL = (
    *("dap", "sse", "latem", "ale", "cca", "sae", "eszsl", "sync", "score"),
    *("lad", "szsc_minus", "szsc", "prototypes", "gfzsl", "cada_vae"),
)
_FAIR = {"climb": True, "tuning.folds": 3, "methods": _ALL}
_SIZED = {"grid.szsc.residual_size": (128,), "grid.szsc_minus.residual_size": (128,)}
_HEADS = {"methods": ("score", "prototypes")}
_AS_PEER = {
    "tuning.folds": 3,
    "methods": ("eszsl",),
    "grid.eszsl.ridge_units": ("absolute",),
    "grid.eszsl.feature_scaling": ("raw",),
    "grid.eszsl.attribute_scaling": ("unit",),
    "grid.eszsl.feature_ridge": (1000.0,),
    "grid.eszsl.attribute_ridge": (1.0,),
}
_PAIRED = {"tuning.folds": 3, "splits": 6, "seeds": 2, "methods": ("lad", "szsc")}
_SCENES = "{data}/sun397-clip"
# Ten photos a class: two are tested, and one of the other eight tunes the generalised offset.
_SCENE_FOLDS = {"tuning.folds": 2, "splits": 5, "data.seen_test": 0.2, "compare.reserve": 0.13}
# The methods whose validation still improved at a grid's edge, in every split of the scenes.
_ON_EDGE = {"climb": True, "methods": ("latem", "sync", "gfzsl", "prototypes")}

JOBS = {
    "dinov2": Job(
        commands=[
            Launch("compare", _DINOV2, _FAIR | _SIZED | {"splits": 5, "data.seen_test": 0.2})
        ],
        time=NOT_MEASURED,
        expected="Per-class accuracy: prototypes 86.9%, szsc 82.6%",
        page="methods.md",
    ),
    "finetune": Job(
        commands=[Launch("finetune", _DINOV2)],
        time="12 minutes on two cores",
        expected="A backbone and its features, which after-finetuning measures",
        page="methods.md",
    ),
    "before-finetuning": Job(
        commands=[Launch("compare", _DINOV2, _HEADS)],
        time=NOT_MEASURED,
        expected="Per-class accuracy: score 76.4%, prototypes 85.2%",
        page="methods.md",
    ),
    "after-finetuning": Job(
        commands=[Launch("compare", "{out}/finetune/data", _HEADS)],
        time=NOT_MEASURED,
        expected="Per-class accuracy: score 77.3%, prototypes 85.7%",
        page="methods.md",
    ),
    "vgg": Job(
        commands=[Launch("compare", _VGG, _FAIR | _SIZED)],
        time=NOT_MEASURED,
        expected="Per-class accuracy: prototypes 59.7%, szsc 54.6%",
        page="methods.md",
    ),
    "vgg-peer": Job(
        commands=[Launch("compare", _VGG, _AS_PEER)],
        time=NOT_MEASURED,
        expected="Per-class accuracy: eszsl 52.4%",
        page="methods.md",
    ),
    "awa": Job(
        commands=[Launch("compare", _AWA, _FAIR, config="awa")],
        time=NOT_MEASURED,
        expected="Per-class accuracy: prototypes 41.1%, szsc 40.3%",
        page="methods.md",
    ),
    "scenes": Job(
        commands=[Launch("compare", _SCENES, _SCENE_FOLDS | {"methods": _ALL}, config="sun")],
        time=NOT_MEASURED,
        expected="Per-class accuracy: prototypes 79.7%, lad 77.7%",
        page="methods.md",
    ),
    "scenes-climb": Job(
        commands=[Launch("compare", _SCENES, _SCENE_FOLDS | _ON_EDGE, config="sun")],
        time=NOT_MEASURED,
        expected="Per-class accuracy: latem 71.7%, sync 69.7%, gfzsl 75.8%",
        page="methods.md",
    ),
    "scenes-proposed": Job(
        commands=[
            Launch("compare", _SCENES, {"tuning.folds": 3, "methods": ("lad", "prototypes")}, "sun")
        ],
        time=NOT_MEASURED,
        expected="Per-class accuracy: lad 82.0%, prototypes 77.0%",
        page="methods.md",
    ),
    "szsc-figures": Job(
        commands=[
            Launch("szsc_figures", _VGG, {"tuning.folds": 3, "figures.comparison": "{out}/vgg"})
        ],
        time=NOT_MEASURED,
        expected="AURCC less LAD's, in Fig. 2: SZSC⁻ −0.007, SZSC −0.010",
        page="szsc.md",
    ),
    "szsc-scenes": Job(
        commands=[
            Launch(
                "szsc_figures",
                _SCENES,
                _SCENE_FOLDS | {"figures.comparison": "{out}/scenes"},
                "sun",
            )
        ],
        time=NOT_MEASURED,
        expected="AURCC less LAD's, in Fig. 2: SZSC⁻ −0.003, SZSC −0.001",
        page="szsc.md",
    ),
    "szsc-seeds": Job(
        commands=[Launch("szsc", _DINOV2, _PAIRED, config="custom")],
        time=NOT_MEASURED,
        expected="Mean AURCC: lad 0.127, szsc 0.126",
        page="szsc.md",
    ),
    "szsc-names": Job(
        commands=[Launch("szsc", _DINOV2, {"data.use": "names"})],
        time=NOT_MEASURED,
        expected=NOT_MEASURED,
    ),
    "gradients-dinov2": Job(
        commands=[Launch("gradients", _DINOV2, config="custom")],
        time="CPU seconds by grid and gradient: prototypes 10 and 10, lad 46 and 72",
        expected="Per-class accuracy of lad: 83.4% by grid, 84.5% by gradient",
        page="tuning.md",
    ),
    "gradients-resnet": Job(
        commands=[Launch("gradients", "{data}/cub-resnet", config="custom")],
        time="CPU seconds by grid and gradient: prototypes 11 and 13, lad 67 and 90",
        expected="Per-class accuracy of lad: 61.4% by grid, 61.6% by gradient",
        page="tuning.md",
    ),
    "abstention-vgg": Job(
        commands=[Launch("abstention", _VGG)],
        time=NOT_MEASURED,
        expected="Accuracy: 60.5%, with adapt 70.5%, with balanced 71.8%",
        page="methods.md",
    ),
    "abstention-awa": Job(
        commands=[Launch("abstention", _AWA, config="awa")],
        time=NOT_MEASURED,
        expected="Accuracy: 44.1%, with adapt 49.5%, with balanced 46.2%",
        page="methods.md",
    ),
    "sensors": Job(
        commands=[
            Launch(
                "sensors",
                "{data}/tennessee-eastman",
                {"sensors.splits": 20},
                config="tennessee_eastman",
            )
        ],
        time=NOT_MEASURED,
        expected="Mean per-class accuracy on the named splits: auto 69.7%, fdat 62.1%",
        page="methods.md",
    ),
}
