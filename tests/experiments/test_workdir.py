import json

import pytest

from experiments.configs import custom
from experiments.harness.workdir import check_free, clear, output, plain
from zsl_jax import InputError
from zsl_jax.files import write_text

CHECKPOINT = "checkpoints/lad/sweep.json", "checkpoints/lad/lad.0-7.json"


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def earlier_results(launcher):
    """Results from before some options and axes were added."""
    config = plain(custom.get_config().to_dict())
    del config["grid"]["prototypes"]["hub_sharpness"], config["climb"], config["tuning"]["search"]
    return json.dumps({"launcher": launcher, "config": config})


def test_clearing_removes_what_the_run_wrote_and_nothing_else(tmp_path):
    part = output(tmp_path, "seed-1")
    for workdir in (tmp_path, part):
        write_text(output(workdir, "figure.png"), "")
        write_text(output(workdir, "predictions/lad.csv"), "")
        write_text(output(workdir, "checkpoints/lad") / "lad.0-7.json", "{}")
    own = {"table.csv", "predictions/mine.csv", "checkpoints/lad/mine.json", "other/results.json"}
    for name in own:
        write_text(tmp_path / name, "mine")
    clear(tmp_path)
    assert files(tmp_path) == own
    assert not part.exists()


def test_a_run_that_kept_no_list_of_its_files_is_left_whole(tmp_path):
    for name in ("notes.txt", "predictions/lad.csv", "differences.tex", *CHECKPOINT):
        write_text(tmp_path / name, "{}")
    write_text(tmp_path / "results.json", earlier_results("compare"))
    before = files(tmp_path)
    for overwrite in (False, True):
        with pytest.raises(InputError, match="change --workdir"):
            check_free(tmp_path, "compare", custom.get_config(), overwrite)
    clear(tmp_path)
    assert files(tmp_path) == before


def test_an_earlier_run_resumes_though_the_config_has_grown(tmp_path):
    write_text(output(tmp_path, "results.json"), earlier_results("szsc"))
    check_free(tmp_path, "szsc", custom.get_config(), overwrite=False)
    with pytest.raises(InputError, match="another run"):
        check_free(tmp_path, "compare", custom.get_config(), overwrite=False)


def test_only_the_grids_of_the_methods_that_ran_must_be_as_they_were(tmp_path):
    results = json.loads(earlier_results("compare")) | {"methods": {"dap": {}}}
    write_text(output(tmp_path, "results.json"), json.dumps(results))
    config = custom.get_config()
    config.grid.sae.encoder_weight = (7.0,)
    check_free(tmp_path, "compare", config, overwrite=False)
    config.grid.dap.weight_decay = (7.0,)
    with pytest.raises(InputError, match="another run"):
        check_free(tmp_path, "compare", config, overwrite=False)


@pytest.mark.parametrize("change", [{"climb": True}, {"tuning.search": "gradient"}, {"seed": 1}])
def test_an_option_that_an_earlier_run_lacked_stood_at_its_default(tmp_path, change):
    write_text(output(tmp_path, "results.json"), earlier_results("szsc"))
    config = custom.get_config()
    config.update_from_flattened_dict(change)
    with pytest.raises(InputError, match="another run"):
        check_free(tmp_path, "szsc", config, overwrite=False)


@pytest.mark.parametrize("text", ["{", "[]", '{"launcher": "szsc", "config": 1}'])
def test_damaged_results_are_replaced_only_when_asked(tmp_path, text):
    write_text(output(tmp_path, "results.json"), text)
    with pytest.raises(InputError, match="--overwrite"):
        check_free(tmp_path, "szsc", custom.get_config(), overwrite=False)
    check_free(tmp_path, "szsc", custom.get_config(), overwrite=True)


def test_a_users_own_results_file_is_never_replaced(tmp_path):
    write_text(tmp_path / "results.json", '{"mine": 1}')
    with pytest.raises(InputError, match="not a launcher's"):
        check_free(tmp_path, "szsc", custom.get_config(), overwrite=True)


def test_a_users_file_with_an_outputs_name_is_not_replaced(tmp_path):
    write_text(tmp_path / "table.csv", "mine")
    with pytest.raises(InputError, match="not a launcher's"):
        output(tmp_path, "table.csv")


def test_a_users_own_checkpoint_is_not_taken_for_a_launchers(tmp_path):
    own = {"checkpoints/mine/sweep.json", "predictions/mine.csv"}
    for name in own:
        write_text(tmp_path / name, "{}")
    output(tmp_path, "table.csv")
    clear(tmp_path)
    assert files(tmp_path) == own


def test_a_comparison_to_reuse_is_spared(tmp_path):
    part = output(tmp_path, "comparison")
    write_text(output(part, "results.json"), "{}")
    clear(tmp_path, str(part))
    with pytest.raises(InputError, match="holds the comparison"):
        clear(part, str(part))
    assert (part / "results.json").exists()
