from tests.data.test_releases import write_cub
from zsl_jax import cli
from zsl_jax.data import load


def test_a_releases_split_can_be_chosen(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_cub(tmp_path / "cub")
    (tmp_path / "unseen.txt").write_text("002.Bird\n")
    assert cli.run(["inspect", "cub", "--split=unseen.txt"]) == 0
    assert "199 seen, 1 unseen" in capsys.readouterr().out
    assert cli.run(["convert", "cub", "--split=unseen.txt", "--to=tables", "--out=out"]) == 0
    assert load("out").train.tolist() == [True, False]
    assert cli.run(["fit", "cub", "--split=propsed", "--out=model"]) == 1
    assert "Did you mean 'proposed'" in capsys.readouterr().err
