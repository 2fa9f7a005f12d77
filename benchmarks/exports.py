"""`kappa init` and `kappa agree` on 1,000 files of each of several formats: 500 subjects, two observers."""

import tempfile
from pathlib import Path

from benchmarks.process import KAPPA
from benchmarks.process import measure as measure_process
from tests.formats import exports

WRITERS = (exports.edf, exports.fitbit, exports.boris_aggregated)
SUBJECTS = 500


def measure() -> dict:
    """CPU seconds of the whole process. A night has 960 epochs, and an observation an hour's bouts."""
    results = {}
    for write in WRITERS:
        _, suffix, labels = exports.WRITERS[write]
        with tempfile.TemporaryDirectory() as name:
            folder, epochs = Path(name), 120 if labels == exports.ACTS else 960
            for subject in range(SUBJECTS):
                for observer, error in (("ann", 0), ("bob", 0.05)):
                    bouts = exports.as_bouts(exports.night(subject, error, epochs), labels)
                    exports.save(folder / observer / f"P{subject}{suffix}", write(bouts))
            study = folder / "study.yaml"
            results[write.__name__] = {
                "init_cpu_s": measure_process(KAPPA, "init", folder, "--out", study).cpu_s,
                "agree_cpu_s": measure_process(KAPPA, "agree", study).cpu_s,
            }
    return results
