"""Effective samples per second, beside the peers. Each side's compiled code is cached before it is timed."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

from benchmarks.process import KAPPA, ROOT, fit, measure, speed

PEERS = ROOT / "benchmarks" / "peers"
PEER_PYTHON = ROOT / ".tools" / "peers" / "bin" / "python"
CAM_DATA, CAM_STUDY = ROOT / "examples" / "cam_like.csv.gz", ROOT / "configs" / "cam.yaml"
SLEEP = {"sleep_tracker": ("reference", "device", 300), "sleep_scorers": ("scorer_1", "scorer_2", 900)}
PAPER_JAGS_SCHEDULE = (200, 600)


def _median(study: Path, *settings: str) -> dict[str, float]:
    """The middle run of three seeds, since the smallest ESS varies by a tenth or more."""
    runs = [fit(study, *settings, f"sampler.seed={seed}") for seed in (1, 2, 3)]
    slowest, middle, _ = sorted(runs, key=lambda run: run["ess_per_s"])
    return middle | {"slowest_ess_per_s": slowest["ess_per_s"]}


def _against(peer: dict[str, float], study: Path, *settings: str) -> dict:
    measure(KAPPA, "setup")
    ours = {method: _median(study, *settings, f"model.method={method}") for method in ("published", "robust")}
    return {"nutpie": peer} | {
        method: figures | {"times_peer": figures["ess_per_s"] / peer["ess_per_s"]}
        for method, figures in ours.items()
    }


def cam() -> dict:
    """The peer's better run of two; the first also fills its cache."""
    runs = [measure(PEER_PYTHON, PEERS / "nutpie_fit.py", CAM_DATA) for _ in range(2)]
    peer = max((speed(run, float(run.output)) for run in runs), key=lambda figures: figures["ess_per_s"])
    return _against(peer, CAM_STUDY, "interval=30s")


def sleep() -> dict:
    results: dict = {}
    for name, (first, second, length) in SLEEP.items():
        data = ROOT.parent / "shared" / "data" / f"{name}.csv.gz"
        if not data.exists():
            results[name] = f"skipped: {data.name} is not in ../shared/data"
            continue
        command = (PEER_PYTHON, PEERS / "nutpie_sleep.py", data, first, second, length)
        measure(*command, 5)
        run = measure(*command)
        settings = (f"pairs=[[{first}, {second}]]", "observers=", f"interval={length}s", "model={}")
        results[name] = _against(speed(run, float(run.output)), ROOT / "configs" / f"{name}.yaml", *settings)
    return results


def jags() -> dict:
    """Per CPU second: the peer's kept draws alone and without tau_S, against our whole process."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        outputs = [Path(folder) / f"{seed}.npz" for seed in (1, 2)]
        command = (sys.executable, PEERS / "paper_jags.py", CAM_DATA)
        list(pool.map(lambda out: measure(*command, out.stem, *PAPER_JAGS_SCHEDULE, out), outputs))
        chains = [dict(np.load(out)) for out in outputs]
    ess = float(array_stats.ess(np.stack([chain["draws"] for chain in chains], axis=1)).min())
    cpu_s = float(sum(chain["cpu_s"] for chain in chains))
    ours = fit(CAM_STUDY, "interval=30s", "sampler.engine=jags", "sampler.iterations=")
    ours["ess_per_cpu_s"] = ours["ess"] / ours["cpu_s"]
    peer = {"ess": ess, "cpu_s": cpu_s, "ess_per_cpu_s": ess / cpu_s}
    return {"paper.jags": peer, "kappa": ours | {"times_peer": ours["ess_per_cpu_s"] / peer["ess_per_cpu_s"]}}
