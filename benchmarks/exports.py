"""`kappa init` and `kappa agree` on 1,000 files: 500 subjects, two observers."""

import tempfile
from pathlib import Path

from benchmarks.process import KAPPA
from benchmarks.process import measure as measure_process
from tests.formats import exports

STUDIES = {
    "EDF+ against Fitbit": (exports.edf, exports.fitbit),
    "BORIS tables": (exports.boris_aggregated, exports.boris_aggregated),
}
SUBJECTS = 500


def measure() -> dict:
    """CPU seconds of the whole process. A night has 960 epochs, and an observation an hour's bouts."""
    results = {}
    for title, writers in STUDIES.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for write, observer, error in zip(writers, ("ann", "bob"), (0, 0.05), strict=True):
                _, suffix, labels = exports.WRITERS[write]
                for subject in range(SUBJECTS):
                    codes = exports.night(subject, error, 120 if labels == exports.ACTS else 960)
                    exports.save(
                        folder / observer / f"P{subject}{suffix}", write(exports.as_bouts(codes, labels))
                    )
            study = folder / "study.yaml"
            results[title] = {
                "init_cpu_s": measure_process(KAPPA, "init", folder, "--out", study).cpu_s,
                "agree_cpu_s": measure_process(KAPPA, "agree", study).cpu_s,
            }
    return results
