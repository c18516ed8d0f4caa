import dataclasses
import itertools
import json
import math

import numpy as np
import pytest
from scipy import special, stats

from zsl_jax.errors import InputError
from zsl_jax.selective import metrics
from zsl_jax.selective.boundary import entry_probability, staircase
from zsl_jax.selective.certificate import Certificate, certify, estimate_threshold

CALIBRATIONS = 2000
DELTA = 0.05


def levels(count, error_rate):
    """The error rate at each of `count` equally likely confidences, the most confident first."""
    return error_rate((np.arange(count) + 0.5) / count)


# Samples, the wanted risk, and the truth.
WORLDS = {
    "informative": (1000, 0.1, levels(10_000, lambda u: 0.6 * u**2)),
    "hard": (1500, 0.1, levels(10_000, lambda u: 0.02 + 0.7 * u)),
    "small": (60, 0.2, levels(10_000, lambda u: 0.6 * u**2)),
    "tied": (400, 0.15, levels(8, lambda u: 0.6 * u**2)),
    "confident errors": (1000, 0.1, levels(10_000, lambda u: np.where(u < 0.02, 0.5, 0.4 * u**2))),
    "just too risky": (300, 0.1, levels(10_000, lambda u: 0.1001 + 0 * u)),
    "just too risky, small and tied": (40, 0.2, levels(5, lambda u: 0.2001 + 0 * u)),
}


def binary_search(confidence, correct, risk, delta):
    """Geifman and El-Yaniv (2017), Algorithm 1. Returns the lowest threshold that passed."""
    ascending = np.sort(confidence)
    rounds = math.ceil(math.log2(len(confidence)))
    low, high, best = 0, len(confidence) - 1, np.inf
    for _ in range(rounds):
        middle = math.ceil((low + high) / 2)
        accepted = correct[confidence >= ascending[middle]]
        if special.bdtr((~accepted).sum(), len(accepted), risk) < delta / rounds:
            high, best = middle, ascending[middle]
        else:
            low = middle
    return best


def simulate(samples, risk, error_rates):
    """The share of false certificates, and the mean coverage of ours and of the binary search."""
    rng = np.random.default_rng(0)
    true_risks = np.cumsum(error_rates) / np.arange(1, len(error_rates) + 1)
    outcomes = []
    for _ in range(CALIBRATIONS):
        level = rng.integers(len(error_rates), size=samples)
        confidence, correct = -level, rng.random(samples) >= error_rates[level]
        found = certify(confidence, correct, risk, DELTA)
        failed = found.certified and true_risks[int(-found.threshold)] > risk
        rival = np.mean(confidence >= binary_search(confidence, correct, risk, DELTA))
        outcomes.append((failed, found.coverage, rival))
    return np.mean(outcomes, axis=0)


@pytest.mark.parametrize("world", WORLDS)
def test_failures_stay_within_delta_and_coverage_beats_the_binary_search(world, monkeypatch):
    # A refusal's advice takes most of the time, and has a test of its own.
    monkeypatch.setattr("zsl_jax.selective.certificate._RISKS", [])
    monkeypatch.setattr("zsl_jax.selective.certificate._labels_needed", lambda *_: None)
    failures, coverage, rival_coverage = simulate(*WORLDS[world])
    print(f"\n{world}: fails {failures:.2%}, accepts {coverage:.1%} against {rival_coverage:.1%}")
    if world.startswith("just too risky"):
        # Here the bound is tight, so the count scatters around δ and every acceptance is false.
        assert failures <= stats.binom.ppf(0.99, CALIBRATIONS, DELTA) / CALIBRATIONS
    else:
        assert failures <= DELTA
        assert coverage >= rival_coverage


@pytest.mark.parametrize(("risk", "delta"), [(0.3, 0.1), (0.5, 0.05), (0.6, 0.3)])
def test_the_entry_probability_equals_that_of_all_walks(risk, delta):
    samples = 14
    errors = np.cumsum(list(itertools.product([0, 1], repeat=samples)), axis=1)
    stairs = staircase(samples, risk, delta)
    entering = errors[stairs.admits(np.arange(1, samples + 1), errors).any(axis=1), -1]
    exact = np.sum(risk**entering * (1 - risk) ** (samples - entering))
    assert entry_probability(stairs, risk) == pytest.approx(exact)
    assert delta / 2 < exact <= delta


def test_a_coarse_staircase_spends_delta_on_long_walks():
    samples, risk = 5000, 0.4
    stairs = staircase(samples, risk, DELTA)
    counts = np.arange(samples + 1)
    outside = np.where(counts == 0, 1.0, 0.0)
    for accepted in counts[1:]:
        outside = (1 - risk) * outside + risk * np.append(0, outside[:-1])
        outside[stairs.admits(accepted, counts)] = 0
    assert 0.9 * DELTA < 1 - outside.sum() <= DELTA


def test_59_flawless_samples_are_the_fewest_that_certify_5_percent():
    assert certify(np.arange(59), np.ones(59), 0.05).coverage == 1
    assert not certify(np.arange(58), np.ones(58), 0.05).certified


def test_the_most_confident_samples_may_be_wrong():
    confidence = np.arange(1000)
    assert certify(confidence, confidence < 990, 0.05).coverage == 1


def test_cannot_certify_says_what_would_work():
    confidence, correct = np.ones(100), np.arange(100) >= 7
    refusal = certify(confidence, correct, 0.1)
    assert not refusal.accepts(confidence).any()
    assert "Cannot certify" in str(refusal)
    assert certify(confidence, correct, refusal.best_risk).certified
    assert not certify(confidence, correct, refusal.best_risk - 0.01).certified
    for factor, enough in [(0.6, False), (1.4, True)]:
        copies = round(factor * refusal.labels_needed / 100)
        assert certify(np.ones(100 * copies), np.tile(correct, copies), 0.1).certified == enough
    hopeless = certify(confidence, np.zeros(100), 0.1)
    assert (hopeless.best_risk, hopeless.labels_needed) == (None, None)


@pytest.mark.parametrize("risk", [0.01, 0.3])
def test_certificates_survive_json_and_shuffling(risk):
    rng = np.random.default_rng(0)
    confidence = rng.random(200).round(1).astype(np.float32)
    correct, order = rng.random(200) < confidence, rng.permutation(200)
    found = certify(confidence, correct, risk)
    assert Certificate(**json.loads(json.dumps(dataclasses.asdict(found)))) == found
    assert certify(confidence[order], correct[order], risk) == found
    assert found.accepts(confidence).sum() == found.accepted


def test_an_estimate_is_the_best_observed_threshold_and_says_so():
    confidence, correct = [5, 4, 3, 3, 2, 1], [1, 0, 1, 1, 0, 0]
    estimate = estimate_threshold(confidence, correct, 0.25)
    assert estimate.threshold == 3
    assert estimate.coverage == metrics.coverage_at_risk(confidence, correct, 0.25)
    assert "not a guarantee" in str(estimate)
    assert estimate_threshold([1], [0], 0.25).threshold is None


@pytest.mark.parametrize(("risk", "delta"), [(0, 0.05), (10, 0.05), (0.1, 95), (np.nan, 0.05)])
def test_rates_must_be_fractions(risk, delta):
    with pytest.raises(InputError, match="must be a fraction"):
        certify([1], [1], risk, delta)
