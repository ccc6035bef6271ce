"""The sentences on everyday faults, from tables with known answers."""

import numpy as np
import pandas as pd
import pytest

from bcirobust.perturbations.faults import FAULTS
from bcirobust.reporting.report.faults import findings
from bcirobust.reporting.tables.faults import summarise, typed


def known(losses, subject="1", at_chance=False, auc=np.nan, reasons=None):
    keys = {
        "dataset": "d",
        "simulated": False,
        "paradigm": "ssvep",
        "decoder": "cca",
        "recipe": None,
        "protocol": None,
        "n_trials": 50,
        "loss_se": 0.04,
    }
    return [
        keys
        | {"subject": subject, "fault": fault, "severity": severity, "at_chance": at_chance}
        | {
            "size": 1 if fault == "loose" else FAULTS[fault].sizes[severity - 1],
            "unit": FAULTS[fault].unit,
        }
        | {"clean_score": 0.9, "score": 0.9 - lost * severity / 2, "clean_flash_auc": auc}
        | {
            "flash_auc": auc - 0.2 * (fault == "gain"),
            "reason": (reasons or {}).get((fault, severity)),
        }
        for fault, lost in losses.items()
        for severity in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("rows", "sentences"),
    [
        (
            known({"gain": 0.1, "loose": 0.2})
            + known({"gain": 0.1, "loose": 0.4}, "2")
            + known({"gain": 0.8, "loose": 0}, "3", True),
            [
                "For cca, the worst everyday fault is loose (1 channel), which takes "
                "its score from 90% to 60%."
            ],
        ),
        (
            known({"gain": 0.0, "loose": 0.2}, auc=0.9),
            [
                "For cca, the worst everyday fault is gain (3 dB RMS), which takes its flash "
                "AUC from 0.90 to 0.70, and its score from 90% to 90%."
            ],
        ),
        (known({"gain": 0.005}), ["At severity 2, cca loses less than a point to gain."]),
        (
            known({"flat": 0}, at_chance=True)
            + known({"flat": 0}, "2", True, reasons={("flat", 3): "stops: so"}),
            ["cca gives no answer for some subjects under flat from severity 3: so"],
        ),
        (known({"gain": 0.3}, at_chance=True), []),
        (
            known(
                {"pop": 0, "markers": 0},
                at_chance=True,
                reasons={("pop", s): "not run: so" for s in (1, 2, 3)}
                | {("markers", 3): "not run: so"},
            ),
            ["Not run, since so: pop, markers from severity 3."],
        ),
    ],
)
def test_each_kind_of_finding(rows, sentences):
    assert list(findings({"fault_summary": summarise(typed(pd.DataFrame(rows)))})) == sentences


def test_the_loss_of_few_subjects_has_an_interval_over_their_trials():
    rows = known({"gain": 0.1}) + known({"gain": 0.3}, "2")
    row = summarise(typed(pd.DataFrame(rows))).query("severity == 2").iloc[0]
    assert [row.loss_low, row.loss_high] == pytest.approx([0.2 - 0.056, 0.2 + 0.056], abs=1e-3)
