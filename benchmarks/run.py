"""Time us beside the peers, with one thread to a process: python benchmarks/run.py [GROUP ...]."""

import os
import sys
from pathlib import Path
from pkgutil import resolve_name

GROUPS = {
    "p300_evaluate": "spellers",
    "ssvep_evaluate": "spellers",
    "train_step": "networks",
    "stacked_seeds": "networks",
    "loso_fold": "networks",
}
STUDIES = [f"study_{part}" for part in ("p300", "ssvep", "imagery", "sweep", "plan")]
"""Together, the group `study`."""
GROUPS |= dict.fromkeys(STUDIES, "studies")
OUTPUT = Path("results/benchmarks.parquet")


def main(groups: list[str]) -> None:
    # Before any numerical library loads.
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", TQDM_DISABLE="1"
    )
    import pandas as pd
    from scipy.stats import gmean

    rows = []
    for group in (part for name in groups for part in (STUDIES if name == "study" else [name])):
        for row in resolve_name(f"{GROUPS[group]}:{group}")():
            line = "{case}: {speedup:.1f}× {peer} ({seconds:.3g} s against {peer_seconds:.3g} s)"
            print(line.format(**row), flush=True)
            rows.append(row)
    table = pd.DataFrame(rows)
    OUTPUT.parent.mkdir(exist_ok=True)
    table.to_parquet(OUTPUT)
    print(
        table.groupby(["group", "peer"], sort=False).speedup.agg([gmean, "min"]).round(1),
        OUTPUT,
        sep="\n",
    )


if __name__ == "__main__":
    has_recordings = "BCIROBUST_RECORDINGS" in os.environ
    main(sys.argv[1:] or [name for name in GROUPS if has_recordings or name not in STUDIES[:-1]])
