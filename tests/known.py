"""Tables built from jobs' results whose right answers are known."""

from collections import defaultdict

import numpy as np
import pandas as pd

from bcirobust.imagery.uses import UNKNOWN
from bcirobust.registry import DEFENCES
from bcirobust.reporting.tables import imagery, spellers

BUDGETS = np.arange(10.0, 42, 2)
DATASET = {"dataset": "d", "simulated": False}


def falling(half, width=8):
    """A takeover that is one half at `half` dB, and nine tenths 0.4 `width` below."""
    return lambda budgets: np.clip(0.5 + (half - budgets) / width, 0, 1)


def facing(
    victim="cca", subject="1", n=40, clean=0.9, budgets=BUDGETS, spread=0.0, caught=None, **rest
):
    """One subject's results for one victim. `attacks` maps names to takeovers by budget; a trial's
    curve lies up to `spread` dB to either side. `caught` is the detection rate by budget."""
    keys = DATASET | {"paradigm": "ssvep", "subject": subject, "victim": victim, "repeats": None}
    attacks, shifts = rest.get("attacks", {"margin": falling(25)}), np.linspace(-spread, spread, n)
    facts = keys | dict.fromkeys(spellers.MEANS, np.nan) | {"n_trials": n, "n_characters": 4}
    access = {"access": rest.get("access", "gradients")}
    facts |= access | {"chance": 0.25, "at_chance": clean <= 0.3, "trial_spr_db": 25.0}
    facts |= {"score_at_zero_strength": rest.get("unridged", np.nan)}
    proved = rest.get("proved", np.nan)
    hits = 1.0 * (np.arange(n) < round(clean * n))
    rows = defaultdict(list)
    for name in ("none", "gaussian", *attacks):
        takeover = attacks[name](25.0) if name in attacks else np.nan
        rows["scores"].append(facts | {"perturbation": name})
        scores = {"attacker_score": takeover, "takeover": takeover, "perturbation": name}
        rows["trials"] += [
            keys | scores | {"trial": k, "user_score": hit} for k, hit in enumerate(hits)
        ]
    for name, curve in attacks.items():
        for budget in np.array(budgets, float):
            point, by_trial = (
                keys | {"perturbation": name, "trial_spr_db": budget},
                curve(budget + shifts),
            )
            rows["curve_trials"] += [
                point | {"trial": k, "takeover": t} for k, t in enumerate(by_trial)
            ]
            rates = {
                "detection_rate": (caught or {}).get(name, lambda _: 1.0)(budget),
                "false_alarm_rate": 0.05,
                "false_alarms_set": 0.05,
                "n_calibration_windows": rest.get("n_windows", 100),
                "longest_delay_ms": 0.0,
                "takeover_ceiling": falling(proved)(budget),
                "proved_spr_db": proved,
                "proved_seconds": 0.6,
            }
            rows["curves"].append(
                point
                | rates
                | access
                | {"n_queries": 12000}
                | {"takeover": by_trial.mean(), "attacker_score": 0.25 + 0.75 * by_trial.mean()}
                | {"user_score": 0.0, "n_trials": n, "margin_works": rest.get("works", True)}
                | {"template_rms_uv": rest.get("rms", 10) * 10 ** (-budget / 20)}
            )
    return rows


def speller_tables(*results):
    tables = {
        f"speller_{kind}": pd.DataFrame([row for rows in results for row in rows[kind]]).astype(
            {"repeats": "Int64"}
        )
        for kind in results[0]
    }
    return defaultdict(pd.DataFrame, tables | spellers.derived(tables, DEFENCES))


def fold(protocol, accuracy, subject="1", model="eegnet", recipe="tuned", labels="ab" * 50, seed=0):
    """Predictions with so many right; `accuracy` may also be the one class that is always named."""
    labels = np.array(list(labels))
    if isinstance(accuracy, str):
        predicted = np.full(len(labels), accuracy)
    else:
        is_right = np.arange(len(labels)) < round(accuracy * len(labels))
        predicted = np.where(is_right, labels, np.where(labels == "a", "b", "a"))
    keys = DATASET | {"model": model, "recipe": recipe, "protocol": protocol, "subject": subject}
    trials = {"trial": np.arange(len(labels)), "label": labels, "predicted": predicted}
    return pd.DataFrame(
        keys | trials | {"seed": seed, "session": "1", "is_test": True, "n_classes": 2}
    )


def imagery_tables(*folds, source="recordings", protocols=None, **jobs):
    predictions = pd.concat(folds, ignore_index=True)
    recipes = predictions.recipe.unique()
    facts = {
        "source": source,
        "protocols": [
            *(protocols or predictions.protocol.unique()),
            *(["loso_all"] * (source != "recordings")),
        ],
        "base": {name: None if name in ("tuned", "thesis") else "tuned" for name in recipes},
        "uses": {
            model: dict.fromkeys(recipes, UNKNOWN if model == "deployed" else "nothing")
            for model in predictions.model.unique()
        },
    }
    tables = {"imagery_predictions": predictions} | {f"imagery_{k}": v for k, v in jobs.items()}
    return defaultdict(pd.DataFrame, imagery.derived(tables, {"d": facts}))
