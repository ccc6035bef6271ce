"""Every setting, with its type, its default and its meaning."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from bcirobust.fields import (
    Band,
    Count,
    Decibels,
    Distinct,
    NonNegative,
    Number,
    Positive,
    Section,
    Share,
    Some,
    Text,
    Whole,
    Window,
)
from bcirobust.recipes import TUNED_NETWORKS

Device = Literal["auto", "cpu", "cuda"]
Mains = Literal["auto", "none", 50, 60]


FaultName = Literal[
    "flat", "loose", "pop", "blink", "muscle", "mains", "gain", "cap_shift", "markers"
]


class Faults(Section):
    faults: Distinct[FaultName] = list(get_args(FaultName))
    """The everyday faults to try; `[]` for none, and no map of the electrodes."""
    hum_hz: Literal[50, 60] = 50
    """The frequency of the fault `mains`."""


class BothSpellers(Faults):
    attacks: Some[str] = ["paper", "margin"]
    """`paper`, `margin`, `jitter`, `evasive`; for SSVEP also `sinusoid`. The example figures show
    the first attack on the first victim."""
    trim_band: bool = True
    """Whether to end `band` earlier where the recording's own content does."""
    mains: Mains = "auto"
    """The hum to take out: `auto` (where the training trials show it), `50`, `60` or `none`."""
    steps: Count = 150
    """Optimisation steps of `margin`, `jitter` and `evasive`."""
    noise_runs: Count = 10
    """Runs of each noise baseline."""
    budgets_db: Distinct[Decibels] = list(range(10, 47, 2))
    """The curves' trial SPRs; `[]` for no curves, defence table or detector."""
    delays_ms: Distinct[Annotated[NonNegative, Field(le=1000)]] = list(range(0, 201, 25))
    """Synchronisation delays; `[]` for none. `jitter` is crafted and scored over delays up to the
    longest, for P300 up to half a flash interval."""
    transfer: bool = True
    """Whether to try `margin` templates across subjects and victims."""
    defence_cost: Share = 0.02
    """How much flash AUC (P300) or clean score (SSVEP) a defence may cost. Its strength leaves the
    default only as far as the training data show that clearly."""
    false_alarms: Annotated[Number, Field(gt=0, lt=1)] = 0.05
    """The most that the detector's rate of alarms on clean windows should be."""
    seed: Whole = 0
    """In place of the top-level one."""

    @model_validator(mode="after")
    def _jitter_has_delays(self) -> Self:
        if "jitter" in self.attacks and not any(self.delays_ms):
            raise ValueError("the `jitter` attack needs `delays_ms`")
        return self


class P300Settings(BothSpellers):
    victims: Some[str] = ["xdawn_riemann"]
    """The decoders: `xdawn_riemann`, `lda`, `eegnet`; the defences `ridge_riemann`, `ridge_lda`,
    `robust_eegnet`; or your own."""
    band: Band = (0.1, 40)
    """The pass band in Hz."""
    filter: Literal["zero_phase", "causal", "none"] = "zero_phase"
    """`zero_phase`; Zhang et al.'s `causal` one; or `none`."""
    epoch: Annotated[Number, Field(ge=0.2, le=3)] = 0.6
    """Seconds after each flash."""
    repeats: Some[Count] = [5, 10, 15]
    """Rounds after which a character is read out. Each count takes the characters that reach it,
    and one that none reaches is lowered to the longest character's."""
    epsilon: Positive = 0.5
    """The `paper` template's norm in each channel. Noise and the other attacks get the same energy
    in the score table."""
    xdawn_filters: Count = 8
    """Per class, but at most half the data's rank."""
    template_seconds: Annotated[Number, Field(ge=0.05, le=3)] = 0.6
    """The length of optimised templates."""


class SsvepSettings(BothSpellers):
    victims: Some[str] = ["cca"]
    """The decoders: `cca`, `fbcca`, `etrca`, `tdca`; the defence `ridge_cca`; or your own."""
    band: Band = (7, 90)
    """The pass band in Hz."""
    window: Window = (0.13, 1.38)
    """Seconds after flicker onset; its end is the time that a character takes."""
    calibration_blocks: Count = 1
    """Blocks that fit and craft, for all victims alike. `etrca` and `tdca` need two or more."""
    harmonics: Annotated[Count, Field(le=10)] = 5
    """In CCA's references."""
    spr_db: Decibels = 25
    """The trial SPR in the score table."""

    @property
    def template_seconds(self) -> None:
        """An SSVEP template fills the window."""

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        seconds = self.window[1] - self.window[0]
        if self.window[0] < 0 or not 0.2 <= seconds <= 6:
            raise ValueError("`window` should start after the flicker does, and last 0.2 to 6 s")
        if max(self.delays_ms, default=0) >= 1000 * seconds:
            raise ValueError("`delays_ms` should be shorter than the `window`")
        return self


SpellerSettings = P300Settings | SsvepSettings


class NetworkSettings(Section):
    learning_rate: Positive
    weight_decay: NonNegative
    arguments: dict[str, Any] = {}


class Recipe(Section):
    """How motor-imagery decoders are fed and trained. The defaults are those of `tuned`."""

    base: str | None = None
    """The recipe that supplies every other key."""
    rate: Positive = 100
    """The sampling rate in Hz. Kernel sizes are in samples and do not follow it."""
    band: Band = (4, 38)
    """The pass band in Hz."""
    normalise: Literal["moving", "aligned", "scaled"] = "aligned"
    """`moving` (exponential moving standardisation), `aligned` (online Euclidean alignment) or
    `scaled` (each trial by its own deviation)."""
    floor: NonNegative = 0.1
    """The share of the mean variance that `aligned` adds in every direction before it whitens,
    which keeps the quiet ones quiet. `tangent` gets none."""
    dense: bool = False
    """Cropped decoding with a crop at every sample. Without it, a `final_conv_length` among the
    `arguments` gives crops at the network's own stride, and none gives whole trials."""
    epochs_within: Count = 45
    """Passes through the training trials of `within`."""
    epochs_across: Count = 11
    """The same for `pooled` and `loso`."""
    min_steps: Whole = 400
    """A floor on the number of steps, for small training sets."""
    batch_size: Annotated[Whole, Field(ge=2)] = 32
    """Trials in a step."""
    warmup: Share = 0.1
    """The share of the steps over which the learning rate rises."""
    label_smoothing: Share = 0.1
    """As in torch's cross-entropy."""
    balance: NonNegative = 0
    """The weight of the loss term against predictions that collapse onto few classes."""
    recombine: Share = 0.25
    """The share of a batch rebuilt from segments of the same person's trials of that class."""
    mirror: bool = True
    """Swap hemispheres and left and right classes in half of the trials, where montage and classes
    are symmetric."""
    flip: bool = True
    """Invert half of the trials."""
    stretch: Annotated[Number, Field(ge=0, le=0.5)] = 0.1
    """Play trials up to this share faster or slower."""
    lose_channels: Share = 0
    """The share of a batch in which an eighth of the channels is flat or only noise."""
    networks: dict[str, NetworkSettings] = TUNED_NETWORKS
    """For each model, or else `other`: `learning_rate`, `weight_decay`, and `arguments` to the
    braindecode class."""
    members: Annotated[list[Literal["eegnet", "shallow", "deep4"]], Field(min_length=1)] = [
        "eegnet",
        "shallow",
    ]
    """The networks of the model `ensemble`, each with a seed of its own."""
    finetune_steps: Count = 200
    """The steps of fine-tuning on a new person."""
    finetune_rate: Positive = 0.3
    """Its factor on the learning rate."""
    adapt_rate: NonNegative = 0
    """Above 0, the `base` recipe's networks are updated online at this learning rate."""

    @model_validator(mode="after")
    def _band_fits(self) -> Self:
        if self.band[1] >= self.rate / 2:
            raise ValueError("`band` should end below half the `rate`")
        return self


class ImagerySettings(Faults):
    models: Some[str] = ["eegnet", "shallow", "deep4"]
    """The decoders: `eegnet`, `shallow`, `deep4`, and an `ensemble` of them; the classical
    `tangent` and `fbcsp`; any braindecode class, such as `ATCNet`; or your own."""
    recipes: Some[str] = ["tuned"]
    """Names from `recipe_settings`. Figures that show one recipe take the first."""
    protocols: Some[Literal["within", "pooled", "loso", "loso_all"]] = [
        "within",
        "pooled",
        "loso",
        "loso_all",
    ]
    """Who is trained on and who is scored; the methods explain each."""
    folds: Annotated[Whole, Field(ge=2)] | None = None
    """For `loso`, hold the subjects out in so many groups, which costs as many trainings. Default:
    one by one."""
    seeds: Some[Whole] = [0]
    """One network for each."""
    stack_seeds: bool = False
    """Train a fold's seeds as one model in one job. Meant for a GPU."""
    window: Annotated[Window | Literal["auto"], Field(union_mode="left_to_right")] = "auto"
    """Seconds after the cue. `auto` is 0 to 4 s, or for `source: moabb` the dataset's own
    interval."""
    explain: Distinct[str] = ["thesis", "tuned"]
    """The recipes whose networks get correlation maps, filters and layer probes."""
    calibrate: Distinct[str] = ["tuned"]
    """The recipes whose `loso` networks get a calibration curve."""
    calibration_trials: Distinct[Annotated[Whole, Field(ge=2)]] = [10, 20, 40, 80, 160]
    """The curve's points, besides none and all."""
    shortcuts: bool = True
    """Whether to train the controls, and to score each decoder without each region."""
    budgets_db: Distinct[Decibels] = list(range(0, 57, 2))
    """The trial SPRs at which `margin` is crafted; `[]` for no templates."""
    steps: Count = 40
    """Its optimisation steps."""
    attacked_subjects: Count = 3
    """How many subjects' decoders it meets, evenly spread over the dataset."""
    recipe_settings: dict[str, Recipe]
    """Recipes by name: `thesis`, `tuned`, `adapted`, `balanced`, `with_faults`, `control`, and the
    ablations `no_alignment`, `no_floor`, `no_recombination`, `no_mirror`, `no_flip`, `no_stretch`,
    `no_smoothing`, `no_warmup`."""

    @property
    def seed(self) -> int:
        """Of what is drawn only once."""
        return self.seeds[0]

    @property
    def template_seconds(self) -> None:
        """A template fills the window."""


AnySettings = SpellerSettings | ImagerySettings


class DecoderEntry(Section):
    """A decoder of the user's own, or a built-in one with another front end."""

    build: Text | None = None
    """`module:name` of a function or class that returns a scikit-learn estimator or a torch module;
    a moabb pipeline file; or a built-in decoder."""
    arguments: dict[str, Any] = {}
    """Keywords for `build`."""
    trained: Text | None = None
    """A file with its weights, or with the whole fitted decoder, which is then not fitted again.
    The path may hold `{subject}`."""
    channels: Some[Text] | None = None
    """Those that it gets, in its order. Default: the recording's."""
    band: Band | None = None
    """Its pass band in Hz, used as given and with no notch. Default: the paradigm's or the
    recipe's."""
    rate: Positive | None = None
    """Its sampling rate in Hz. Default: the recording's."""
    unit: Literal["uV", "µV", "mV", "V"] = "uV"
    """`uV`, `mV` or `V`. A recording of unknown unit is passed on as it is."""
    classes: Some[Text] | None = None
    """What a `trained` decoder's outputs stand for, in their order."""
    guard: bool = False
    """Whether failed channels are found and repaired in each trial, ahead of its front end."""
    linear: bool = False
    """Whether a P300 decoder's score is a linear function of the epoch. That is checked, and gives
    it a proof."""


class Downloads(Section):
    attempts: Count = 3
    """Tries for each file. Waits between them double from 2 s, or follow the host's `Retry-After`
    up to 10 minutes."""
    urls: dict[str, str] = {}
    """Other addresses: a folder for a source (`wang2016`), or a file's own (`wang2016/S3.mat`)."""
    sha256: dict[str, Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")]] = {}
    """Checksums to pin or replace, by `source/file`."""


class Settings(Section):
    cache: Text = "data"
    """The folder for downloads. Projects may share it; no Snakemake option deletes from it."""
    device: Device = "auto"
    """`auto` (CUDA where a job can use it, but for P300), `cpu` or `cuda`."""
    seed: Whole = 0
    """For the spellers' noise, attacks and networks."""
    preload: bool = True
    """Whether local jobs start from one process that has loaded the libraries, which saves seconds
    a job."""
    decoders: dict[str, DecoderEntry] = {}
    downloads: Downloads = Field(default_factory=Downloads)
    p300: P300Settings = Field(default_factory=P300Settings)
    ssvep: SsvepSettings = Field(default_factory=SsvepSettings)
    imagery: ImagerySettings


SPELLER_SETTINGS: dict[str, type[SpellerSettings]] = {"p300": P300Settings, "ssvep": SsvepSettings}
