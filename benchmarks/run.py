"""Time us beside the peers, on one thread each: python benchmarks/run.py [GROUP ...]."""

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
OUTPUT = Path("results/benchmarks.parquet")


def main(groups: list[str]) -> None:
    # Before any numerical library loads.
    os.environ.update(
        OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", TQDM_DISABLE="1"
    )
    import pandas as pd
    from scipy.stats import gmean

    rows = []
    for group in groups:
        for row in resolve_name(f"{GROUPS[group]}:{group}")():
            print("{case}: {speedup:.1f}× {peer}".format(**row), flush=True)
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
    main(sys.argv[1:] or list(GROUPS))
