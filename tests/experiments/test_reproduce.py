"""The one command behind the manual's figures."""

import importlib.util
import shlex

import pytest

from experiments import foreign_pictures
from experiments.published import JOBS
from experiments.reproduce import reproduce, with_inputs
from zsl_jax import InputError


def test_a_second_run_does_only_what_the_first_did_not(tmp_path):
    data, workdir = tmp_path / "my {data}", tmp_path / "out"
    data.mkdir()
    jobs = {name: [f"json.tool {{data}}/{name}.json"] for name in ("missing", "there")}
    (data / "there.json").write_text("1")
    assert reproduce(jobs, data, workdir) == ["missing"]
    (data / "there.json").rename(data / "missing.json")
    assert reproduce(jobs, data, workdir) == []
    assert all("\n\n1\n" in (workdir / f"{name}.txt").read_text() for name in jobs)


def test_results_of_other_commands_or_data_do_not_pass_for_current(tmp_path):
    (tmp_path / "a.json").write_text("1")
    command, workdir = "json.tool {data}/a.json", tmp_path / "out"
    assert reproduce({"job": [command]}, tmp_path, workdir) == []
    for commands, data in (([f"{command} --compact"], tmp_path), ([command], tmp_path / "other")):
        with pytest.raises(InputError, match="other commands or data"):
            reproduce({"job": commands}, data, workdir)


def test_a_job_brings_those_that_it_reads():
    jobs = {"a-1": ["x"], "b": ["x {out}/a-1/data"], "c": ["x"], "d": ["x", "y --in={out}/b"]}
    assert list(with_inputs(jobs, ["d"])) == ["a-1", "b", "d"]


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
