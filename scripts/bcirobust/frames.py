"""pandas, for frames that may have no rows."""

from collections.abc import Iterable

import pandas as pd


def stacked(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    frames = list(frames)
    return pd.concat(
        [f for f in frames if len(f)] or frames[:1] or [pd.DataFrame()], ignore_index=True
    )
