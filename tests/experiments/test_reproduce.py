"""The one command behind the manual's figures."""

import importlib.util
import re
from pathlib import Path

import pytest

from experiments import foreign_pictures
from experiments.configs.published import JOBS
from experiments.configs.published.job import Command, Job, Launch
from experiments.harness import options
from experiments.reproduce import listing, reproduce, with_inputs
from zsl_jax import InputError


def job(*commands):
    commands = [Command(module, arguments) for module, *arguments in map(str.split, commands)]
    return Job(commands=commands, time="a second", expected="1")


def test_a_second_run_does_only_what_the_first_did_not(tmp_path):
    data, workdir = tmp_path / "my {data}", tmp_path / "out"
    data.mkdir()
    jobs = {name: job(f"json.tool {{data}}/{name}.json") for name in ("missing", "there")}
    (data / "there.json").write_text("1")
    assert reproduce(jobs, data, workdir) == ["missing"]
    (data / "there.json").rename(data / "missing.json")
    assert reproduce(jobs, data, workdir) == []
    assert all("\n\n1\n" in (workdir / f"{name}.txt").read_text() for name in jobs)


def test_results_of_other_commands_or_data_do_not_pass_for_current(tmp_path):
    (tmp_path / "a.json").write_text("1")
    command, workdir = "json.tool {data}/a.json", tmp_path / "out"
    assert reproduce({"job": job(command)}, tmp_path, workdir) == []
    for commands, data in (([f"{command} --compact"], tmp_path), ([command], tmp_path / "other")):
        with pytest.raises(InputError, match="other commands or data"):
            reproduce({"job": job(*commands)}, data, workdir)


def test_a_job_brings_those_that_it_reads():
    jobs = {"a-1": ["x"], "b": ["x {out}/a-1/data"], "c": ["x"], "d": ["x", "y --in={out}/b"]}
    jobs = {name: job(*commands) for name, commands in jobs.items()}
    assert list(with_inputs(jobs, ["d"])) == ["a-1", "b", "d"]


def test_every_job_names_a_module_and_follows_those_that_it_reads():
    done = set()
    for name, published in JOBS.items():
        done.add(name)
        for module, *words in (command.words() for command in published.commands):
            assert importlib.util.find_spec(module)
            assert {w.split("{out}/")[1].split("/")[0] for w in words if "{out}" in w} <= done


def test_every_jobs_launcher_reads_its_options():
    commands = [command for published in JOBS.values() for command in published.commands]
    for launch in (command for command in commands if isinstance(command, Launch)):
        config = importlib.import_module(f"experiments.configs.{launch.config}").get_config()
        config.update_from_flattened_dict(launch.options)
        assert {name for name in launch.options if "grid." not in name} <= {
            *options.changed(config)
        }
        options.check(launch.launcher, config, launch.options)


def test_a_jobs_time_and_figures_are_on_its_page_of_the_manual():
    def numbers(text):
        return set(re.findall(r"\b\d+(?:\.\d+)?", text))

    for name, published in JOBS.items():
        page = Path(__file__).parents[2] / "docs" / (published.page or "")
        text = page.read_text(encoding="utf-8") if published.page else ""
        assert numbers(f"{published.time} {published.expected}") <= numbers(text), name


def test_the_listing_states_command_time_and_figure():
    assert listing({"a": job("x {data}/b {here}")}).splitlines() == [
        "a",
        "$ python -m x DATA/b OUT/a",
        "Published time: a second",
        "Expected: 1",
    ]


def test_foreign_pictures_are_all_different(tmp_path):
    foreign_pictures.write(tmp_path)
    assert len({path.read_bytes() for path in tmp_path.glob("*/*.png")}) == 210
