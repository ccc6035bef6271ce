import os
from pathlib import Path

# Before torch and NumPy load: the tests run in parallel processes.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def recordings():
    if not (folder := os.environ.get("BCIROBUST_RECORDINGS")):
        pytest.skip(
            "real recordings are not in the repository; set BCIROBUST_RECORDINGS to their folder"
        )
    return Path(folder)
