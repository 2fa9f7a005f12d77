from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kappa_cli
from kappa_cli.cli.main import kappa as cli
from kappa_cli.present.report.page import report_page
from kappa_cli.present.report.tables import sections

HOSTILE = ("a_b & <c>", "<img src=x onerror=alert(1)>", r"_$\frac{1}{$ 100% #~^")


def ratings(observers, subjects, epochs, error):
    """Each observer flips a common truth at the rate `error(position, share of the time gone)`."""
    rng = np.random.default_rng(3)
    truth = rng.random((len(subjects), epochs // 5)).repeat(5, axis=1) < 0.45
    columns = {"subject": np.repeat(subjects, epochs), "time": np.tile(np.arange(epochs), len(subjects))}
    for position, name in enumerate(observers):
        wrong = rng.random(truth.shape) < error(position, np.linspace(0, 1, epochs))
        columns[name] = (truth ^ wrong).ravel().astype(int)
    return pd.DataFrame(columns)


@pytest.fixture(scope="session")
def fitted():
    """A run by the laplace engine. By default the first observer is paired with each other one."""

    def fit(observers="AB", subjects=6, epochs=300, error=lambda k, t: 0.05, edit=None, out=None, **study):
        names = [f"s{k}" for k in range(subjects)] if isinstance(subjects, int) else subjects
        frame = ratings(observers, names, epochs, error)
        settings = {
            "data": {"positive": [1], "negative": [0]},
            "pairs": [[observers[0], other] for other in observers[1:]],
            "interval": "30s",
            "model": {"knots": 0},
            "sampler": {"engine": "laplace", "iterations": 200},
        }
        return kappa_cli.fit(settings | study, edit(frame) if edit else frame, out=out, progress=False)

    return fit


@pytest.fixture(scope="session")
def crowded(fitted):
    """Five observers, all ten pairs and 80 subjects in two groups."""
    observers = [f"scorer_{k}" for k in range(1, 6)]
    return fitted(
        observers, 80, 150, lambda k, t: 0.02 + 0.02 * k,
        edit=lambda frame: frame.assign(site=np.where(frame["subject"] < "s4", "north", "south")),
        pairs=list(combinations(observers, 2)), model={"knots": 0, "agreement": "site"},
    )  # fmt: skip


@pytest.fixture(scope="session")
def hostile(fitted, tmp_path_factory):
    """The folder of a run with both methods at two intervals, and markup wherever users can put it."""
    folder = tmp_path_factory.mktemp("report") / "run $1 (é)"
    subjects = ["</h4><script>alert(2)</script>", "NA", "../up", "=1+1", "x" * 90]
    fitted(
        HOSTILE, subjects, out=folder, interval=["30s", "60s"],
        model={"knots": 0, "method": ["published", "robust"]},
        note='</p></pre><script>alert(3)</script><link rel="stylesheet" href="other.css"> {{ 7 * 7 }}',
    )  # fmt: skip
    return folder


@pytest.fixture(scope="session")
def page_of():
    """The page without its figures."""
    return lambda material: report_page(material, sections(material), [], {})


@pytest.fixture(scope="session")
def hostile_names():
    return HOSTILE


@pytest.fixture(scope="session")
def report():
    def run(*arguments, status=0):
        result = CliRunner().invoke(
            cli, ["report", "--cores=1", *map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def hostile_page(hostile, kappa):
    assert kappa("report", hostile).stdout == f"{hostile / 'report.html'}\n"
    return hostile / "report.html"
