"""Every value that multiagree, survey, clust.bin.pair, kaphom, statsmodels, scikit-learn and irrCAC gave."""

import json
import re
from functools import cache

import pandas as pd
import pytest

from kappa_cli import agree

RENAMED = {"cohen_kappa": "kappa", "intraclass_pooled_kappa": "intraclass_kappa_common"}
FIELDS = {
    "": "estimate",
    "_se": "se",
    "_se_null": "se_null",
    "_ci95_normal": ["lower", "upper"],
    "_chi2": "value",
    "_p": "p_value",
}
TESTS = {
    "cohen_homogeneity": "kappa{}_group_wald",
    "intraclass_wald": "intraclass_kappa_group_wald",
    "intraclass_gof": "intraclass_kappa_group_donner",
}


@cache
def analysed(folder, case):
    data, columns, cluster, options = json.loads(case)
    frame = pd.read_csv(folder / data).dropna(subset=columns)
    for column, value in options.get("subset", {}).items():
        frame = frame[frame[column] == value]
    if options.get("items_as_clusters"):
        frame, cluster = frame.assign(item=range(len(frame))), "item"
    size = options.get("columns_per_kappa", len(columns))
    return agree(
        frame,
        panels=[columns[start : start + size] for start in range(0, len(columns), size)],
        cluster=cluster,
        group=options.get("group"),
        weight=options.get("sampling_weight"),
        stratum=options.get("stratum"),
        order=sorted(set(frame[columns].to_numpy().ravel())) if "agreement_weights" in options else (),
        interval="normal",
    )


def dependent_kappas(result, name, rest):
    if rest == "_correlation_upper":
        return list(result.differences.query("coefficient == @name and category == ''")["correlation"])
    if rest == "_hotelling_t2":
        return result.get(f"{name}_raters_wald")["value"]
    if rest == "_hotelling_p":
        return result.get(f"{name}_raters_hotelling")["p_value"]
    return [result.get(name, raters)[FIELDS[rest]] for raters in result.panels]


def our_value(result, statistic, options):
    weighting = options.get("agreement_weights", "none")
    suffix = "" if weighting == "none" else f"_{weighting}"
    if several := re.fullmatch("(cohen|fleiss)_kappas(.*)", statistic):
        fleiss = "intraclass_kappa" if options["columns_per_kappa"] == 2 else "fleiss_kappa"
        return dependent_kappas(result, f"kappa{suffix}" if several[1] == "cohen" else fleiss, several[2])
    name, field, by_group = re.fullmatch(f"(.*?)({'|'.join(FIELDS)})(_by_group)?", statistic).groups()
    name = TESTS[name].format(suffix) if name in TESTS else RENAMED.get(name, name) + suffix
    if by_group:
        return list(
            result.estimates.query("statistic == @name and group != '' and category == ''")[FIELDS[field]]
        )
    return result.get(name)[FIELDS[field]]


def as_list(value):
    return [float(value)] if pd.api.types.is_scalar(value) else [float(each) for each in value]


@pytest.mark.slow
def test_every_reference_value(shared):
    folder = shared / "reference" / "clustered"
    entries = json.loads((folder / "expected.json").read_text())
    assert len(entries) >= 471
    wrong = []
    for entry in entries:
        options = entry["options"]
        result = analysed(folder, json.dumps([entry["data"], entry["columns"], entry["cluster"], options]))
        ours = as_list(our_value(result, entry["statistic"], options))
        tolerance = 0.002 if "peer_rounds_inputs_to_decimals" in options else 1e-9
        if ours != pytest.approx(as_list(entry["value"]), abs=tolerance, rel=0):
            wrong.append((entry, ours))
    assert not wrong
