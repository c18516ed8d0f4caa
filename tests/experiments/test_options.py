"""A launcher refuses the options that it would ignore."""

import importlib

import pytest

from experiments.configs import custom
from experiments.harness import options
from zsl_jax import InputError


@pytest.mark.parametrize(
    ("launcher", "option", "value"),
    [
        ("sensors", "splits", 2),
        ("sensors", "methods", ("lad",)),
        ("open_world", "seeds", 2),
        ("szsc", "supervision", "words"),
        ("gradients", "tuning.search", "gradient"),
        ("abstention", "transductive", "adapt"),
        ("finetune", "data.use", "names"),
        ("retrieval", "transductive", "adapt"),
        ("retrieval", "data.sample_attributes", True),
    ],
)
def test_a_changed_option_that_the_launcher_does_not_read_is_refused(launcher, option, value):
    config = custom.get_config()
    options.check(launcher, config, flagged=[option])
    config.update_from_flattened_dict({option: value})
    with pytest.raises(InputError, match=f"{launcher} does not read --config.{option}"):
        options.check(launcher, config)
    options.check(options.readers(option)[0], config, flagged=[option])


def test_a_file_may_fill_in_another_launchers_section_but_a_flag_may_not():
    config = custom.get_config()
    config.abstention.draws = 2
    options.check("szsc", config)
    with pytest.raises(InputError, match=r"It applies to experiments\.abstention\.$"):
        options.check("szsc", config, flagged=["abstention.draws"])


@pytest.mark.parametrize("name", ["cub", "glyphs", "tennessee_eastman"])
def test_a_packaged_config_suits_every_launcher(name):
    config = importlib.import_module(f"experiments.configs.{name}").get_config()
    assert options.changed(config)
    for launcher in options.READS:
        options.check(launcher, config)


def test_every_option_has_a_reader_and_every_name_read_is_an_option():
    config = custom.get_config()
    names = options.flattened(config.to_dict())
    assert [name for name in names if not options.readers(name)] == []
    assert set().union(*options.READS.values()) <= {*names, *config}
