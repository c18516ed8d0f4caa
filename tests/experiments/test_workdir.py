import json

import pytest

from experiments.configs import custom
from experiments.harness.workdir import check_free, clear, output, plain
from zsl_jax import InputError
from zsl_jax.files import write_text

CHECKPOINT = "checkpoints/lad/sweep.json", "checkpoints/lad/lad.0-7.json"


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def release_1_results(launcher):
    config = plain(custom.get_config().to_dict())
    del config["grid"]["prototypes"]["hub_sharpness"]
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


@pytest.mark.parametrize("resumed", [False, True])
def test_a_run_of_release_1_is_cleared_too(tmp_path, resumed):
    own = {"notes.txt", "predictions/mine.csv", "hit_rates.png", "words/results.json"}
    own |= {f"{folder}/{name}" for folder in ("cub", "seed-best", "words") for name in CHECKPOINT}
    written = {"predictions/lad.csv", "differences.tex", "intervals.png", *CHECKPOINT}
    for name in own | written | {f"seed-2/{name}" for name in CHECKPOINT}:
        write_text(tmp_path / name, "{}")
    write_text(tmp_path / "results.json", release_1_results("compare"))
    if resumed:
        write_text(output(tmp_path, "table.csv"), "")
    clear(tmp_path)
    assert files(tmp_path) == own


def test_a_run_of_release_1_resumes_though_the_config_has_grown(tmp_path):
    write_text(tmp_path / "results.json", release_1_results("szsc"))
    check_free(tmp_path, "szsc", custom.get_config(), overwrite=False)
    with pytest.raises(InputError, match="another run"):
        check_free(tmp_path, "compare", custom.get_config(), overwrite=False)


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
