import gzip
import os
import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors

from zsl_jax.errors import InputError
from zsl_jax.words import word_vectors

WORDS = ["Red", "red", "Albatross", "café", "wing_bar", "7", "last"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 20)).astype(np.float32)


def write(path, header=True):
    model = KeyedVectors(VECTORS.shape[1])
    model.add_vectors(WORDS, VECTORS)
    model.save_word2vec_format(str(path), binary=".bin" in path.name, write_header=header)
    return path


@pytest.mark.parametrize("gzipped", ["", ".gz"])
@pytest.mark.parametrize("name", ["word2vec.bin", "word2vec.txt", "fasttext.vec", "glove.txt"])
def test_gensim_files_read_back_exactly(tmp_path, name, gzipped):
    path = write(tmp_path / (name + gzipped), header=name != "glove.txt")
    found = word_vectors(path, [*WORDS, "albatross", "absent"])
    np.testing.assert_array_equal([found[word] for word in WORDS], VECTORS)
    np.testing.assert_array_equal(found["albatross"], found["Albatross"])
    assert "absent" not in found


def test_untidy_text(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes(b"\xef\xbb\xbfred 1 2 \r\nat home 3 4\n\xff\xfe 5 6\n\nat 7 8")
    found = word_vectors(path, ["red", "at", "at home"])
    assert {word: list(row) for word, row in found.items()} == {
        "red": [1, 2],
        "at home": [3, 4],
        "at": [7, 8],
    }


@pytest.mark.parametrize(
    "text",
    [
        "tail\t1\t2\nbeak\t3\t4\n",
        "2 2\ntail\t1 2\nbeak\t3 4\n",
        "3 2\n/c/de/tail 9 9\n/c/en/tail 1 2\n/c/en/beak 3 4\n",
    ],
)
def test_tabs_and_conceptnet_prefixes(tmp_path, text):
    (path := tmp_path / "vectors.txt").write_text(text)
    found = word_vectors(path, ["tail", "Beak"])
    assert {word: list(row) for word, row in found.items()} == {"tail": [1, 2], "Beak": [3, 4]}
    assert not word_vectors(path, ["absent"])


@pytest.mark.parametrize("gzipped", ["", ".gz"])
def test_a_binary_file_need_not_be_named_so(tmp_path, gzipped):
    path = write(tmp_path / f"a.bin{gzipped}").rename(tmp_path / f"word2vec-news-20{gzipped}")
    found = word_vectors(path, WORDS)
    np.testing.assert_array_equal([found[word] for word in WORDS], VECTORS)


@pytest.mark.parametrize("separator", [b"", b"\n"])
def test_a_large_binary_file_is_streamed(tmp_path, separator):
    rows = np.random.default_rng(0).normal(size=(5000, 1000)).astype("<f4")
    records = (b"w%d %b%b" % (index, row.tobytes(), separator) for index, row in enumerate(rows))
    path = tmp_path / "large.bin"
    path.write_bytes(b"5000 1000\n" + b"".join(records))
    tracemalloc.start()
    found = word_vectors(path, [f"w{index}" for index in range(49, 5000, 50)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(list(found.values()), rows[49::50])
    assert peak < rows.nbytes / 2


@pytest.mark.parametrize("name", ["a.bin", "a.txt", "glove.txt", "a.bin.gz", "a.vec.gz"])
def test_truncated_files(tmp_path, name):
    path = write(tmp_path / name, header=name != "glove.txt")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="truncated"):
        word_vectors(path, ["red"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.bin", (793712314).to_bytes(4, "little") + bytes(60), r"fastText.*\.vec"),
        ("model.bin", b"PK\x03\x04", "not a word-vector file"),
        ("text.bin", b"1 2\nred 0.123456 0.123456\n", "not a word-vector file"),
        ("empty.txt", b"", "not a word-vector file"),
        ("pointer.txt", b"version https://git-lfs.github.com/spec/v1\n", "not a word-vector"),
        ("zipped.txt", gzip.compress(b"red 1 2\n", mtime=0), r"add \.gz"),
        ("plain.txt.gz", b"red 1 2\n", "cannot be read"),
        ("short.vec", b"3 2\nred 1 2\n", "header says 3"),
        ("german.txt", b"1 2\n/c/de/rot 1 2\n", "begin with /c/de/"),
        ("nan.vec", b"1 2\nred 1 nan\n", "not finite"),
        ("words.vec", b"1 2\nred one two\n", "not numbers"),
    ],
)
def test_foreign_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        word_vectors(tmp_path / name, ["red"])


@pytest.mark.parametrize(("source", "message"), [("no/such.bin", "be read"), ("glove", "ngrams")])
def test_missing_sources(source, message):
    with pytest.raises(InputError, match=message):
        word_vectors(source, ["red"])


def test_ngrams_follow_spelling():
    found = word_vectors("ngrams", ["striped", "stripes", "acute", "a", "b"])
    assert found["striped"] @ found["stripes"] > 0.5
    assert abs(found["striped"] @ found["acute"]) < 0.25
    assert abs(found["a"] @ found["b"]) < 0.25
    np.testing.assert_array_equal(word_vectors("ngrams", ["acute"])["acute"], found["acute"])


def test_a_model_folder(tmp_path):
    transformers = pytest.importorskip("transformers")
    torch = pytest.importorskip("torch")
    with pytest.raises(InputError, match="cannot be loaded"):
        word_vectors(tmp_path, ["red"])
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nred\n##dish\n")
    config = transformers.BertConfig(
        vocab_size=7, hidden_size=12, num_hidden_layers=1, intermediate_size=8
    )
    model = transformers.BertModel(config).eval()
    model.save_pretrained(tmp_path)
    found = word_vectors(tmp_path, ["red", "reddish", "blue"])
    expected = model(torch.tensor([[2, 5, 6, 3]])).last_hidden_state[0].mean(0).detach()
    assert set(found) == {"red", "reddish"}
    np.testing.assert_allclose(found["reddish"], expected.numpy(), atol=1e-6)


@pytest.mark.skipif(not os.environ.get("ZSL_JAX_DOWNLOADS"), reason="set ZSL_JAX_DOWNLOADS=1")
def test_a_model_by_name_knows_meaning():
    found = word_vectors("sentence-transformers/all-MiniLM-L6-v2", ["red", "crimson", "bread"])
    unit = {word: row / np.linalg.norm(row) for word, row in found.items()}
    assert unit["red"] @ unit["crimson"] > unit["red"] @ unit["bread"]
