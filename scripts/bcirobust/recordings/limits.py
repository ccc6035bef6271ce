"""How large an input may be."""

from bcirobust.errors import InputError

MAX_CHANNELS = 512
MAX_SAMPLES = 100_000_000
MAX_CHARACTERS = 256


def check_size(file: str, n_channels: int, n_samples: int | None = None) -> None:
    """Readers call this with what a header says, before they load any signal."""
    if n_channels > MAX_CHANNELS or (n_samples or 0) > MAX_SAMPLES:
        length = "" if n_samples is None else f" × {n_samples} samples"
        raise InputError(
            f"{file}: {n_channels} channels{length} is beyond the limit of {MAX_CHANNELS} "
            f"channels × {MAX_SAMPLES} samples for one run"
        )
