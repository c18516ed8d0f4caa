"""The jobs that measure search, and those of the retrieval paper."""

from experiments.configs.published.job import NOT_MEASURED, Job, Launch

_RESNET, _SIGLIP, _BOTH = "{data}/cub2010", "{data}/cub-siglip", "{out}/both/data"
_QUICK = {"tuning.folds": 3, "tuning.max_rank": 256, "tuning.max_validation": 1000}
_RETRIEVERS = "liad", "nov", "cca", "dap", "ale", "eszsl", "latem"
_TOWER = "google/siglip-base-patch16-224"

JOBS = {
    "queries": Job(
        commands=[Launch("queries", _SIGLIP)],
        time=NOT_MEASURED,
        expected="Right among the top 20: 83%, and by the plain cosine 55%",
        page="search.md",
    ),
    "search-grounded": Job(
        commands=[Launch("retrieval", _SIGLIP, {"supervision": "words", "methods": ("grounded",)})],
        time=NOT_MEASURED,
        expected="A2I at rank 10: grounded 10.3%",
        page="liad.md",
    ),
    "search-siglip": Job(
        commands=[
            Launch("retrieval", _SIGLIP, {"supervision": "instance", "methods": ("likelihood",)})
        ],
        time=NOT_MEASURED,
        expected="A2I at rank 10: likelihood 53.0%",
        page="liad.md",
    ),
    "search-both": Job(
        commands=[
            Launch("retrieval", _BOTH, {"supervision": "instance", "methods": ("likelihood",)})
        ],
        time=NOT_MEASURED,
        expected="A2I at rank 10: likelihood 64.5%",
        page="liad.md",
    ),
    "search-class": Job(
        commands=[Launch("retrieval", _RESNET, {"supervision": "class"})],
        time=NOT_MEASURED,
        expected="A2I at rank 10: likelihood 27.9%, liad 14.5%",
        page="liad.md",
    ),
    "search-instance": Job(
        commands=[Launch("retrieval", _RESNET, {"supervision": "instance"})],
        time=NOT_MEASURED,
        expected="A2I at rank 10: likelihood 36.2%, liad 23.1%",
        page="liad.md",
    ),
    "search-words": Job(
        commands=[
            Launch("retrieval", _RESNET, {"supervision": "words", **_QUICK, "methods": _RETRIEVERS})
        ],
        time=NOT_MEASURED,
        expected="No hit rate at rank 10 passes 3%",
        page="liad.md",
    ),
    "search-liad": Job(
        commands=[
            Launch("retrieval", _SIGLIP, {"supervision": "words", **_QUICK, "methods": ("liad",)})
        ],
        time=NOT_MEASURED,
        expected="A2I at rank 10: liad 0.7%",
        page="liad.md",
    ),
    "search-liad-tower": Job(
        commands=[
            Launch(
                "retrieval",
                _SIGLIP,
                {
                    "supervision": "words",
                    **_QUICK,
                    "methods": ("liad",),
                    "retrieval.vectors": _TOWER,
                },
            )
        ],
        time=NOT_MEASURED,
        expected=NOT_MEASURED,
    ),
    "search-why-words": Job(
        commands=[Launch("words", _RESNET, _QUICK)],
        time=NOT_MEASURED,
        expected="A2I at rank 10: names 1.0%, attribute words 9.1%, attribute values 15.6%",
        page="liad.md",
    ),
    "search-cayley": Job(
        commands=[
            Launch("retrieval", _RESNET, {"supervision": "class", **_QUICK, "methods": ("liad",)})
        ],
        time=NOT_MEASURED,
        expected="Objective: spectral 907.38, cayley 907.55",
        page="liad.md",
    ),
    "search-figures-dinov2": Job(
        commands=[
            Launch(
                "retrieval_figures",
                "{data}/cub-dinov2",
                _QUICK | {"methods": ("ale", "eszsl", "cca", "liad")},
            )
        ],
        time=NOT_MEASURED,
        expected="Table 3, liad: words 8.2%, binary attributes 56.9%, class attributes 62.8%",
        page="liad.md",
    ),
    "search-figures": Job(
        commands=[Launch("retrieval_figures", _RESNET, _QUICK)],
        time=NOT_MEASURED,
        expected="In Fig. 4, A2I peaks at 16 latent attributes",
        page="liad.md",
    ),
    "search-figures-glyphs": Job(
        commands=[Launch("retrieval_figures", "glyphs", {"methods": ("liad",)}, config="glyphs")],
        time=NOT_MEASURED,
        expected="A2I at rank 10: liad from words 16.5%",
        page="liad.md",
    ),
}
