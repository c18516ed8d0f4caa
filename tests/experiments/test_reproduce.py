"""The one command behind the manual's figures."""

import importlib.util
import shlex

from experiments import foreign_pictures
from experiments.published import JOBS
from experiments.reproduce import reproduce


def test_a_second_run_does_only_what_the_first_did_not(tmp_path):
    data, workdir = tmp_path / "my {data}", tmp_path / "out"
    data.mkdir()
    jobs = {name: [f"json.tool {{data}}/{name}.json"] for name in ("missing", "there")}
    (data / "there.json").write_text("1")
    assert reproduce(jobs, data, workdir) == ["missing"]
    (data / "there.json").rename(data / "missing.json")
    assert reproduce(jobs, data, workdir) == []
    assert all((workdir / f"{name}.txt").read_text().startswith("1\n") for name in jobs)


def test_every_job_names_a_module_and_follows_those_that_it_reads():
    done = set()
    for name, commands in JOBS.items():
        done.add(name)
        for module, *words in map(shlex.split, commands):
            assert importlib.util.find_spec(module)
            assert {w.split("{out}/")[1].split("/")[0] for w in words if "{out}" in w} <= done


def test_foreign_pictures_are_all_different(tmp_path):
    foreign_pictures.write(tmp_path)
    assert len({path.read_bytes() for path in tmp_path.glob("*/*.png")}) == 210
