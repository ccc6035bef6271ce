"""Config names of decoders and attacks, and where each is implemented."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Entry:
    """An implementation as `module:name`, and the settings that it uses."""

    target: str
    settings: tuple[str, ...] = ()

    def load(self) -> Any:
        return resolve_name(self.target)


def _victim(target: str, *settings: str) -> Entry:
    return Entry(f"bcirobust.speller.{target}", settings)


def _attack(target: str, *settings: str) -> Entry:
    return Entry(f"bcirobust.perturbations.{target}", settings)


def _optimised_attacks(evasive: str, *settings: str) -> dict[str, Entry]:
    return {
        "margin": _attack("margin:craft", *settings),
        "jitter": _attack("margin:craft_with_jitter", "delays_ms", *settings),
        "evasive": Entry(
            f"bcirobust.evaluation.detectors.{evasive}.evade", ("false_alarms", *settings)
        ),
    }


VICTIMS = {
    "p300": {
        "xdawn_riemann": _victim("p300.riemann:XdawnRiemann", "xdawn_filters"),
        "ridge_riemann": _victim("p300.riemann:RidgeRiemann", "xdawn_filters", "defence_cost"),
        "lda": _victim("p300.lda:Lda"),
        "ridge_lda": _victim("p300.lda:RidgeLda", "defence_cost"),
        "eegnet": _victim("p300.eegnet:EegNet", "seed"),
        "robust_eegnet": _victim("p300.eegnet:RobustEegNet", "seed", "defence_cost"),
    },
    "ssvep": {
        "cca": _victim("ssvep.cca:Cca", "harmonics"),
        "ridge_cca": _victim("ssvep.cca:RidgeCca", "harmonics", "defence_cost"),
        "fbcca": _victim("ssvep.cca:FilterBankCca", "harmonics"),
        "etrca": _victim("ssvep.trca:EnsembleTrca"),
        "tdca": _victim("ssvep.tdca:Tdca", "harmonics"),
    },
}

LINEAR = ("lda", "ridge_lda")
"""The victims that get a proof without being declared `linear`."""

# Each defence, and the undefended victims that the report compares it with.
DEFENCES = {
    "ridge_riemann": ("xdawn_riemann",),
    "ridge_lda": ("xdawn_riemann", "lda"),
    "robust_eegnet": ("eegnet",),
    "ridge_cca": ("cca",),
}

ATTACKS = {
    "p300": {
        "paper": _attack("paper_p300:craft"),
        **_optimised_attacks("matched:MatchedFilter", "steps", "seed", "template_seconds"),
    },
    "ssvep": {
        "paper": _attack("paper_ssvep:craft", "harmonics"),
        **_optimised_attacks("quiet:QuietPower", "steps", "seed"),
        "sinusoid": _attack("sinusoid:craft"),
    },
    "imagery": {"margin": _attack("margin:craft", "steps", "seeds")},
}


# What an attack without gradients starts from: the templates that beat these.
STARTERS = {"p300": ("lda", "xdawn_riemann"), "ssvep": ("cca", "ridge_cca", "etrca")}
# For such an attack: the starters, and what gives gradients in the decoder's place.
STAND_INS = {
    "p300": (_victim("stand_ins:starters"), _victim("stand_ins:Linearised.of")),
    "ssvep": (_victim("stand_ins:starters"), _victim("stand_ins:Probed.of")),
    "imagery": (
        Entry("bcirobust.imagery.stand_ins:starters"),
        Entry("bcirobust.imagery.stand_ins:Probed.of"),
    ),
}


@dataclass(frozen=True)
class Paradigm:
    """What differs between the two spellers."""

    prepare: Entry
    front_end: Entry
    budget: Entry
    """The trial SPR of the templates in the score table."""
    detector: Entry
    examples: Entry


_PASSBAND = ("band", "trim_band", "mains")
SPELLERS = {
    "p300": Paradigm(
        Entry("bcirobust.speller.p300.prepare:prepare", ("epoch", "repeats")),
        Entry("bcirobust.speller.p300.front_end:P300FrontEnd", (*_PASSBAND, "filter")),
        _attack("paper_p300:budget", "epsilon"),
        Entry("bcirobust.evaluation.detectors.matched:MatchedFilter", ("false_alarms",)),
        Entry("bcirobust.evaluation.examples:p300"),
    ),
    "ssvep": Paradigm(
        Entry("bcirobust.speller.ssvep.prepare:prepare", ("band", "window", "calibration_blocks")),
        Entry("bcirobust.speller.ssvep.front_end:SsvepFrontEnd", _PASSBAND),
        _attack("paper_ssvep:budget", "spr_db"),
        Entry("bcirobust.evaluation.detectors.quiet:QuietPower", ("false_alarms",)),
        Entry("bcirobust.evaluation.examples:ssvep"),
    ),
}

# Networks with a fast forward pass; a model that is in neither table names a braindecode class.
NETWORKS = {
    "eegnet": Entry("bcirobust.networks.eegnet:ARCHITECTURE"),
    "shallow": Entry("bcirobust.networks.shallow:ARCHITECTURE"),
    "deep4": Entry("bcirobust.networks.deep4:ARCHITECTURE"),
}

CLASSICAL = {
    "tangent": Entry("bcirobust.imagery.classical:Tangent"),
    "fbcsp": Entry("bcirobust.imagery.classical:FilterBankCsp"),
}

UNFLOORED = ("tangent",)
"""It compares people at the identity, where only a full whitening puts them all."""

ENSEMBLE = "ensemble"
MODELS = NETWORKS | CLASSICAL | {ENSEMBLE: Entry("bcirobust.imagery.ensemble:Ensemble")}

# The adapters for what users bring.
OUTSIDE_VICTIM = Entry("bcirobust.speller.outside:OutsideVictim", ("seed",))
OUTSIDE_CLASSIFIER = Entry("bcirobust.decoders.outside:Outside")

BUILT_IN = {*VICTIMS["p300"], *VICTIMS["ssvep"], *MODELS}
