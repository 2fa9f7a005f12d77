"""How often the intervals of `agree`, `events` and `totals` hold the truth.

Each data set stands for a population. Studies are drawn from its subjects with replacement, and an
interval is to hold the whole data set's value. All data sets are real but the one called simulated.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.process import ROOT
from kappa_cli.classical.of_study import agree_ratings
from kappa_cli.counts.jackknife import kappa_of_tables, pooled_kappa
from kappa_cli.counts.stretches import Runs
from kappa_cli.events.analysis import score_events
from kappa_cli.pipeline.load import load_study_data
from kappa_cli.ratings.ratings import Ratings, Recording, subject_positions
from kappa_cli.ratings.scale import Scale
from kappa_cli.study.study import Study, load_study
from kappa_cli.totals.analysis import compare_totals

SIZES = (6, 12, 24)
KAPPA_DRAWS = 2000
DRAWS = 100
STAGED = ("data.state=", "data.positive=", "data.negative=", "model=", "totals.sleep.wake=0")
DATA_SETS = {
    "seizures": ("events.tolerance=5s",),
    "sleep_tracker": (*STAGED, "data.categories=[0, 1, 2, 3]"),
    "sleep_scorers": (*STAGED, "data.categories=[0, 1, 2, 3, 4]"),
    "sleep_nights": ("totals.sleep.wake=Wake",),
    "open_field": ("events.tolerance=1s",),
    "forced_swim": ("events.tolerance=1s",),
}
SCORERS = (
    "model=",
    "consensus.panel=[scorer_1, scorer_2, scorer_3]",
    "pairs=all",
    "observers=[panel, scorer_1, scorer_2, scorer_4]",
)
KEYS = ["command", "statistic", "raters", "category", "measure"]
STATISTICS = (
    "sensitivity", "specificity", "ppv", "npv", "f1", "precision", "extra_per_hour", "onset_difference",
    "offset_difference", "kappa_tolerance", "kappa_event", "agreement_near_transitions", "agreement_away",
    "bias", "limit_lower", "limit_upper", "slope", "icc", "mean_kappa", "mean_kappa_difference",
    "device_minus_scorer", "kappa_difference",
)  # fmt: skip


def kappa_coverage(study: Study, ratings: Ratings, rng: np.random.Generator) -> Iterator[dict]:
    """Kappa needs only each subject's table, so every pair has many draws. No interval is a miss."""
    (runs,) = Runs.of(ratings)
    for pair in study.pairs:
        whole = runs.stretches(pair)
        views = {name: whole.against_rest(code) for code, name in runs.scored.items()} | {"": whole}
        for category, stretches in views.items():
            tables = stretches.tables()
            tables, truth = tables[tables.any(axis=(1, 2))], kappa_of_tables(tables.sum(axis=0))
            for size in SIZES:
                found = [
                    pooled_kappa(tables[drawn])
                    for drawn in rng.integers(len(tables), size=(KAPPA_DRAWS, size))
                ]
                held = [one.lower <= truth <= one.upper for one in found if np.isfinite(one.estimate)]
                row = dict(zip(KEYS, ("agree", "kappa", " vs ".join(pair), category, ""), strict=True))
                yield row | {"subjects": size, "coverage": np.mean(held), "draws": len(held)}


def drawn_from(ratings: Ratings, subjects: np.ndarray) -> Ratings:
    owner = subject_positions(ratings.recordings)
    chosen = [(copy, at) for copy, subject in enumerate(subjects) for at in np.flatnonzero(owner == subject)]
    rows = [np.arange(*ratings.bounds[at : at + 2]) for _, at in chosen]
    return replace(
        ratings,
        recordings=tuple(ratings.recordings[at]._replace(subject=str(copy)) for copy, at in chosen),
        bounds=np.cumsum([0, *map(len, rows)]),
        time=ratings.time[np.concatenate(rows)],
        values=ratings.values[np.concatenate(rows)],
        left_out={},
    )


def of_first_pair(study: Study, ratings: Ratings) -> pd.DataFrame:
    pairs = study.pairs[:1]
    found = {
        "agree": agree_ratings(ratings, pairs),
        "events": score_events(ratings, pairs, study.events),
        "totals": compare_totals(ratings, pairs, study.totals),
    }
    return pd.concat(result.estimates.assign(command=command) for command, result in found.items())


def of_two_pairs(study: Study, ratings: Ratings) -> pd.DataFrame:
    found = agree_ratings(ratings, [study.pairs[0], study.pairs[-1]]).differences
    return found.assign(command="agree", measure="")


def of_coders(study: Study, ratings: Ratings) -> pd.DataFrame:
    return agree_ratings(ratings, study.pairs).coders.assign(command="agree", measure="")


def coverage(
    estimates: Callable[[Study, Ratings], pd.DataFrame],
    study: Study,
    ratings: Ratings,
    rng: np.random.Generator,
) -> Iterator[dict]:
    """Among the intervals that were given. `withheld` is the share of estimates that had none."""

    def chosen(sample: Ratings) -> pd.DataFrame:
        rows = estimates(study, sample)
        return rows[rows["statistic"].isin(STATISTICS)].fillna({"measure": ""}).dropna(subset="estimate")

    truths = chosen(ratings).set_index(KEYS)["estimate"].rename("truth")
    for size in SIZES:
        draws = rng.integers(len(ratings.subjects), size=(DRAWS, size))
        rows = pd.concat(chosen(drawn_from(ratings, subjects)) for subjects in draws).join(truths, KEYS)
        withheld, held = rows["lower"].isna(), rows["truth"].between(rows["lower"], rows["upper"])
        rows = rows.assign(withheld=withheld, coverage=held.astype(float).mask(withheld), draws=~withheld)
        found = rows.groupby(KEYS).agg({"coverage": "mean", "withheld": "mean", "draws": "sum"})
        yield from found.reset_index().assign(subjects=size).to_dict("records")


def simulated() -> tuple[Study, Ratings]:
    """Bouts of three categories in 400 people's two nights. People differ in how often the device errs."""
    rng, shape = np.random.default_rng(1), (800, 900)

    def in_bouts(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values, np.cumsum(rng.random(shape) < 1 / 15, axis=1), axis=1)

    truth, wrong = (in_bouts(rng.choice(3, shape, p=[0.15, 0.55, 0.3])) for _ in range(2))
    errs = in_bouts(rng.random(shape)) < rng.beta(2, 6, (400, 1)).repeat(2, axis=0)
    recordings = [Recording(str(person), night) for person in range(400) for night in "12"]
    values = {"A": truth, "B": np.where(errs, wrong, np.roll(truth, 1, axis=1))}
    keys = {"events": {"tolerance": 30}, "totals": {"sleep": {"wake": "a"}}}
    study = Study.model_validate({"data": {"categories": [*"abc"]}, "pairs": ["A", "B"]} | keys)
    return study, Ratings.from_arrays(values, 30.0, recordings, scale=Scale(tuple("abc")))


def real(name: str, overrides: Sequence[str]) -> tuple[Study, Ratings]:
    data = load_study_data(load_study(ROOT / "configs" / f"{name}.yaml", overrides), counted=False)
    assert data.ratings
    return data.study, data.ratings


def main() -> None:
    rng = np.random.default_rng(1)
    rows = [
        {"data": "sleep_scorers"} | row for row in coverage(of_coders, *real("sleep_scorers", SCORERS), rng)
    ]
    for name in (*DATA_SETS, "simulated"):
        data = real(name, DATA_SETS[name]) if name in DATA_SETS else simulated()
        found = [*kappa_coverage(*data, rng), *coverage(of_first_pair, *data, rng)]
        found += coverage(of_two_pairs, *data, rng) if len(data[0].pairs) > 1 else ()
        rows += [{"data": name} | row for row in found]
    table, folder = pd.DataFrame(rows), ROOT / "runs" / "resampling"
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "coverage.csv", index=False)
    kappas, is_real = table[table["statistic"] == "kappa"], table["data"] != "simulated"
    for title, summary in {
        "Kappa": kappas.pivot_table("coverage", "data", "subjects", ["mean", "min"]),
        "Real data": table[is_real].pivot_table(
            "coverage", ["command", "statistic"], "subjects", ["mean", "min"]
        ),
        "Real totals": table[is_real]
        .query("command == 'totals'")
        .pivot_table("coverage", "measure", "statistic"),
        "Simulated": table[~is_real].pivot_table("coverage", ["command", "statistic"], "subjects"),
    }.items():
        print(title, summary.round(3).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
