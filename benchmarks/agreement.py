"""A million pairs in 200 clusters: the clustered kappa against statsmodels, which ignores the clusters."""

import json
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.stats.inter_rater import cohens_kappa, to_table

from kappa_cli import agree
from kappa_cli.classical.kappa import clustered_kappa

PAIRS = 1_000_000
CLUSTERS = 200
REPEATS = 5


def _median_s(work: Callable[[], object]) -> float:
    return float(np.median(timeit.repeat(work, number=1, repeat=REPEATS)))


def _command_s(frame: pd.DataFrame) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pairs.csv"
        frame.to_csv(path, index=False)
        kappa = Path(sys.executable).with_name("kappa")
        command = [kappa, "agree", path, "--raters", "a", "b", "--cluster", "cluster"]
        return _median_s(lambda: subprocess.run(command, check=True, capture_output=True))


def measure() -> dict:
    """Median seconds of five runs each."""
    rng = np.random.default_rng(1)
    cluster = rng.integers(CLUSTERS, size=PAIRS)
    first = rng.integers(2, size=PAIRS)
    second = first ^ (rng.random(PAIRS) < rng.beta(2, 18, CLUSTERS)[cluster])
    both, frame = (
        np.column_stack([first, second]),
        pd.DataFrame({"cluster": cluster, "a": first, "b": second}),
    )
    np.testing.assert_allclose(
        clustered_kappa(first, second, cluster).kappa, cohens_kappa(to_table(both)[0]).kappa
    )
    arrays_s = _median_s(lambda: clustered_kappa(first, second, cluster))
    statsmodels_s = _median_s(lambda: cohens_kappa(to_table(both)[0]))
    return {
        "pairs": PAIRS,
        "clusters": CLUSTERS,
        "arrays_s": arrays_s,
        "statsmodels_s": statsmodels_s,
        "times_faster": statsmodels_s / arrays_s,
        "data_frame_s": _median_s(lambda: agree(frame, ["a", "b"], cluster="cluster")),
        "command_s": _command_s(frame),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))
