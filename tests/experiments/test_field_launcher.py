import numpy as np

from experiments.studies import field, stages
from tests.world.worlds import DATA
from zsl_jax.data import save

DOMAIN = field.Domain("data", trained=8, described=3, strangers=2, splits=1, event_rows=4)


def test_a_split_has_its_parts_and_keeps_events_whole():
    stream = field.split(DATA, DOMAIN, seed=3)
    kinds = "trained", "described", "stranger"
    assert [len(set(stream.labels[stream.kinds == kind])) for kind in kinds] == [8, 3, 2]
    assert len(stream.known.class_names) == 11
    trains = np.isin(DATA.ids, stream.known.training_set().ids)
    for label in np.unique(DATA.labels[trains]):
        own = trains[DATA.labels == label]
        assert 0.5 < own.mean() < 0.8
        assert all(len(set(own[at : at + 4])) == 1 for at in range(0, len(own), 4))


def test_risk_is_pooled_over_the_splits():
    (found,) = stages.summary(
        [{"Fitted": {"Coverage": c, "errors": e}} for c, e in ((0.1, 0.05), (0.9, 0))]
    )
    assert (found["Risk"], found["Over"], found["Coverage"]) == ("5.0%", "1 of 2", "50%")


def test_a_domain_gives_a_row(tmp_path):
    save(DATA, tmp_path / "data")
    domains = {"toy": DOMAIN._replace(trained=12, event_rows=1, cold_classes=12)}
    tables = field.run(tmp_path, domains, first_seed=0).values()
    (row, _, taught), cold, _, adapted, (pooled,), (tailed,) = tables
    assert "LabelSpreading" in taught and float(cold[2]["Nearest mean"][:-1]) > 50
    even, tail = (float(each.strip("% ")) for each in tailed["Rare classes"].split("→"))
    assert tail > even - 10 and pooled["True bursts"] > pooled["No events"]
    assert adapted[0]["Inbox"] == "whole" and "→" in adapted[0]["Useful"]
    assert row["Domain"] == "toy" and float(row["Accuracy"][:-1]) > 100 / 11
