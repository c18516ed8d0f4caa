import numpy as np
import pytest
from sklearn.linear_model import Ridge

from zsl_jax.data.glyphs.drawing import gradient_histograms
from zsl_jax.data.glyphs.letters import glyphs


@pytest.fixture(scope="module")
def data():
    return glyphs()


def present(data, row):
    return {name for name, value in zip(data.attribute_names, row, strict=True) if value == 1}


def test_attributes_describe_the_letter_and_the_face(data):
    signature = data.attributes[data.class_names.index("LATIN CAPITAL LETTER E WITH ACUTE")]
    assert present(data, signature) == {"letter e", "capital", "acute"}
    for sample, row in zip(data.ids, data.sample_attributes, strict=True):
        words = present(data, row)
        assert ("bold" in words) == ("Bol" in sample)
        assert ("italic" in words) == ("Ita" in sample or "Oblique" in sample)
        assert ("serif" in words) == ("Sans" not in sample)
        assert ("large" in words) == sample.endswith("_20")


def test_signatures_are_distinct_class_means(data):
    means = [data.sample_attributes[data.labels == row].mean(0) for row in range(len(data.seen))]
    np.testing.assert_allclose(data.attributes, means, atol=1e-6)
    assert len(np.unique(data.attributes[:, :-5], axis=0)) == len(data.seen)
    assert data.attributes[data.seen].std(axis=0).min() > 0


def test_split(data):
    assert (~data.seen).sum() == 100
    needed = data.attributes[~data.seen].any(axis=0)
    assert (data.attributes[data.seen] > 0).sum(axis=0)[needed].min() >= 3
    assert 1 - data.train[data.seen[data.labels]].mean() == pytest.approx(0.2, abs=0.02)
    assert set(data.test_set(seen=True).labels) == set(data.labels[data.train])


def test_pictures_have_ink_and_features(data):
    assert data.pictures.shape == (len(data), 32, 32)
    assert data.pictures.dtype == np.uint8
    assert data.pictures.min(axis=(1, 2)).max() < 128
    np.testing.assert_allclose(gradient_histograms(data.pictures[:9]), data.features[:9], atol=1e-6)


def test_a_caller_cannot_change_the_next_copy(data):
    glyphs().features[:] = 0
    assert data.features.any()
    np.testing.assert_array_equal(glyphs().features, data.features)


def test_held_out_seen_classes_are_learnable_but_not_trivial(data):
    held_out = data.labels % 4 == 0
    fit, check = data.train & ~held_out, data.train & held_out
    ridge = Ridge().fit(data.features[fit], data.attributes[data.labels[fit]])
    classes = np.unique(data.labels[check])
    signatures = data.attributes[classes]
    scores = ridge.predict(data.features[check]) @ signatures.T - (signatures**2).sum(axis=1) / 2
    assert 0.4 < np.mean(classes[scores.argmax(axis=1)] == data.labels[check]) < 0.95
