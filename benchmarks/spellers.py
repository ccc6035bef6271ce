"""Attack evaluation at the paper's sizes, on simulated EEG."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import peers
from bcirobust.fields import Paradigm
from bcirobust.perturbations import paper_p300, paper_ssvep
from bcirobust.recordings.entry import DatasetEntry
from bcirobust.recordings.public.sources import SIMULATED
from bcirobust.recordings.subject import Subject
from bcirobust.speller.p300 import prepare as prepare_p300
from bcirobust.speller.p300.riemann import XdawnRiemann
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.ssvep import prepare as prepare_ssvep
from bcirobust.speller.ssvep.cca import Cca
from bcirobust.speller.ssvep.speller import SsvepSpeller
from timing import agreement, measure, row


def simulated(paradigm: Paradigm, **options: Any) -> Subject:
    reader = f"bcirobust.recordings.simulation.paradigms:{paradigm}"
    entry = DatasetEntry(
        source="simulated", paradigm=paradigm, seed=0, **SIMULATED[paradigm] | options
    )
    return Subject("1", reader, (), entry)


def p300_evaluate() -> Iterator[dict[str, Any]]:
    """Placing the templates counts for us; the peer is handed its perturbed epochs for free."""
    subject = simulated("p300", n_channels=64, n_trials=120, test_share=100 / 120)
    train, test, _ = prepare_p300.prepare(
        subject.recordings(), subject.entry, band=(0.1, 40), epoch=0.6, repeats=(5, 10, 15)
    )
    victim, pipeline = XdawnRiemann.fit(train), peers.riemann_pipeline(train, 8)
    templates = paper_p300.craft(P300Speller(victim, train), 26)
    ours = measure(lambda: P300Speller(victim, test).attacked(templates)[-1].typed[0], repeats=3)

    first = P300Speller(victim, test.take(slice(1)))
    scores = first.votes(first.flash_logits(templates[0], first.everyone), test.codes[:1, None])[0]
    epochs = [
        peers.attacked_epochs(test, 0, templates[0].numpy(), attacker) for attacker in range(36)
    ]
    peer = measure(
        lambda: [peers.character_votes(test, 0, pipeline.predict_proba(e)[:, 1]) for e in epochs],
        3,
        1,
    )
    difference = agreement(scores, peer.result)
    agreement(np.array(peer.result)[np.arange(36), ours.result], np.max(peer.result, axis=1))
    yield row(
        "p300_evaluate", "64 channels, 100 × 180 × 36", "pyRiemann", ours, peer, difference, 1 / 100
    )


def ssvep_evaluate() -> Iterator[dict[str, Any]]:
    subject = simulated("ssvep", n_trials=240, n_classes=40)
    train, test, _ = prepare_ssvep.prepare(
        subject.recordings(), subject.entry, band=(7, 90), window=(0.13, 1.38), calibration_blocks=1
    )
    victim = Cca.fit(train)
    templates = paper_ssvep.craft(SsvepSpeller(victim, train), 25)
    ours = measure(lambda: SsvepSpeller(victim, test).scores(templates).numpy(), repeats=3)

    references = peers.sine_references(test)
    factored = [peers.orthonormal(reference) for reference in references]
    windows = peers.butterworth(test.windows[:4, None] + templates.numpy(), test.band, test.rate)
    case = "9 channels, 200 × 40 × 40"

    peer = measure(
        lambda: [
            [[peers.qr_correlation(w, q) for q in factored] for w in trial] for trial in windows
        ],
        3,
    )
    difference = agreement(ours.result[:4], peer.result)
    yield row("ssvep_evaluate", case, "QR-based CCA", ours, peer, difference, 4 / 200)

    # scikit-learn is timed at its default tolerance, which stops short; it is compared converged.
    peer = measure(
        lambda: [[peers.sklearn_correlation(w, r) for r in references] for w in windows[0]], 3
    )
    converged = [
        peers.sklearn_correlation(windows[0, 0], r, tol=1e-12, max_iter=20_000) for r in references
    ]
    yield row(
        "ssvep_evaluate",
        case,
        "scikit-learn",
        ours,
        peer,
        agreement(ours.result[0, 0], converged),
        1 / 200,
    )
