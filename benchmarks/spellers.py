"""Attack evaluation at the paper's sizes, on simulated EEG."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import bcirobust as br
import peers
from bcirobust.fields import Paradigm
from bcirobust.perturbations import paper_p300, paper_ssvep
from bcirobust.settings import P300Settings, SsvepSettings
from bcirobust.speller.p300.speller import P300Speller
from bcirobust.speller.ssvep.speller import SsvepSpeller
from timing import agreement, measure, row


def simulated(paradigm: Paradigm, victim: str, **keys: Any) -> tuple[Any, Any, Any]:
    """The fitted victim, and the training and test trials as it sees them."""
    train, test = br.prepare(source="simulated", paradigm=paradigm, subjects=[1], **keys)
    decoder: Any = br.fit(victim, train)
    return decoder.victim, decoder.front_end(train), decoder.front_end(test)


def p300_evaluate() -> Iterator[dict[str, Any]]:
    """Placing the templates counts for us; the peer is handed its perturbed epochs for free."""
    victim, train, test = simulated(
        "p300", "xdawn_riemann", n_channels=64, n_trials=120, test_share=100 / 120
    )
    pipeline = peers.riemann_pipeline(train, 8)
    templates = paper_p300.craft(P300Speller(victim, train), [26], P300Settings())[26]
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
    victim, train, test = simulated("ssvep", "cca", n_trials=240, n_classes=40)
    templates = paper_ssvep.craft(SsvepSpeller(victim, train), [25], SsvepSettings())[25]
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
