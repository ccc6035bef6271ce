import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcirobust.channels import standard_name
from bcirobust.errors import InputError
from bcirobust.filters import band_pass, band_pass_matrix, slow_band_pass


@given(
    st.floats(14, 25),
    st.sampled_from([160, 250, 512]),
    st.sampled_from([band_pass, slow_band_pass]),
)
def test_the_pass_band_comes_through_in_phase_and_the_rest_does_not(hertz, rate, function):
    time = np.arange(6 * rate) / rate
    wanted, hum = np.sin(2 * np.pi * hertz * time), np.sin(2 * np.pi * 75 * time) + 40
    np.testing.assert_allclose(
        function(wanted + hum, (7, 40), rate)[rate:-rate], wanted[rate:-rate], atol=0.02
    )


@given(st.integers(40, 200), st.integers(0, 99))
def test_the_filter_as_a_matrix_is_the_filter(n_samples, seed):
    signals = np.random.default_rng(seed).normal(size=(2, n_samples))
    np.testing.assert_allclose(
        signals @ band_pass_matrix(n_samples, (7, 90), 250),
        band_pass(signals, (7, 90), 250),
        atol=1e-9,
    )


def test_a_band_beyond_half_the_rate_is_refused():
    with pytest.raises(InputError, match="90 Hz, but a recording at 160 Hz"):
        band_pass(np.zeros(500), (7, 90), 160)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("C3..", "C3"),
        ("CZ", "Cz"),
        ("Fcz.", "FCz"),
        ("EEG FP1-REF", "Fp1"),
        ("C3-A2", "C3-A2"),
        ("ch 1", "ch 1"),
    ],
)
def test_channel_names_are_matched_only_where_that_is_unambiguous(name, expected):
    assert standard_name(name) == expected
