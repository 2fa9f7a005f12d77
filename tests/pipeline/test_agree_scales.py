"""`agree` on scales of several categories, panels, and tables in other layouts."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from kappa_cli import agree
from kappa_cli.counts.jackknife import pooled_kappa
from kappa_cli.errors import InputError

AB = ["A", "B"]
GRADES = [0, 1, 2, 3]


def graded(seed, raters="ABC", clusters=10, size=40, gaps=0.0):
    rng = np.random.default_rng(seed)
    noise = rng.uniform(0.3, 0.9, clusters).repeat(size)
    latent = rng.normal(size=clusters * size) + noise * rng.normal(size=(len(raters), clusters * size))
    values = np.where(rng.random(latent.shape) < gaps, np.nan, np.digitize(latent, [-0.8, 0, 1]))
    return pd.DataFrame(values.T, columns=list(raters)).assign(k=np.arange(clusters).repeat(size))


def test_each_category_is_scored_as_scikit_learn_does_pooled_and_over_clusters():
    frame = graded(1)
    result = agree(frame, ["B", "A"], cluster="k", reference="A", order=GRADES)
    for weights in ("linear", "quadratic"):
        peer = metrics.cohen_kappa_score(frame.A, frame.B, weights=weights)
        assert result.get(f"kappa_{weights}")["estimate"] == pytest.approx(peer)
    peers = {
        "kappa": metrics.cohen_kappa_score,
        "sensitivity": metrics.recall_score,
        "specificity": lambda true, given: metrics.recall_score(~true, ~given),
        "ppv": metrics.precision_score,
        "npv": lambda true, given: metrics.precision_score(~true, ~given),
        "f1": metrics.f1_score,
    }
    for name, peer in peers.items():
        each = [peer(rows.A == 2, rows.B == 2) for _, rows in frame.groupby("k")]
        expected = [peer(frame.A == 2, frame.B == 2), np.mean(each), np.std(each, ddof=1)]
        found = result.get(name, category="2")[["estimate", "cluster_mean", "cluster_sd"]]
        assert list(found) == pytest.approx(expected), name
    matrix = result.counts.pivot(index="first_label", columns="second_label", values="row_share").fillna(0)
    assert matrix.to_numpy() == pytest.approx(metrics.confusion_matrix(frame.B, frame.A, normalize="true"))


@pytest.mark.parametrize("positive", [[1], [0, 3]])
def test_a_category_against_the_rest_is_exactly_the_binary_analysis_and_is_labelled(positive):
    frame, options = graded(2), {"cluster": "k", "reference": "A", "bootstrap": 50}
    result = agree(frame, [*"ABC"], positive=positive, **options)
    binary = agree(frame.assign(**{name: frame[name].isin(positive) for name in "ABC"}), [*"ABC"], **options)
    category, numbers = ", ".join(map(str, positive)), ["estimate", "se", "lower", "upper"]
    for name in ("kappa", "dice", "sensitivity", "npv", "r1"):
        ours, theirs = result.get(name, "A vs C", category=category), binary.get(name, "A vs C")
        assert list(ours[[*numbers, "se_bootstrap"]]) == pytest.approx(
            list(theirs[[*numbers, "se_bootstrap"]]), nan_ok=True
        )
    assert (
        result.get("obuchowski", "A vs B")["category"]
        == result.get("sensitivity", "A vs B")["category"]
        == category
    )
    assert result.get("kappa", "A vs B")["category"] == ""
    gap = result.differences.query("coefficient == 'specificity' and category == @category").iloc[0]
    expected = binary.differences.query("coefficient == 'specificity'").iloc[0]
    assert list(gap[numbers]) == pytest.approx(list(expected[numbers]))


def test_two_devices_differ_in_sensitivity_as_a_paired_t_test_says():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"A": [1, 0] * 200, "k": np.arange(400) // 40})
    frame = frame.assign(B=frame.A ^ (rng.random(400) < 0.1), C=frame.A ^ (rng.random(400) < 0.3))
    gap = (
        agree(frame, [*"ABC"], cluster="k", reference="A")
        .differences.set_index("coefficient")
        .loc["sensitivity"]
    )
    found = frame[frame.A == 1].groupby("k").mean()
    peer = stats.ttest_rel(found.B, found.C)
    assert [gap["estimate"] / gap["se_jackknife"], gap["df"]] == pytest.approx([peer.statistic, peer.df])
    # The interval reaches a little further, as each sensitivity's own lopsided interval implies.
    low, high = peer.confidence_interval()
    assert low - 0.015 < gap["lower"] <= low and high <= gap["upper"] < high + 0.015
    assert peer.pvalue <= gap["p_value"] < 2 * peer.pvalue


def test_the_interval_is_that_of_pooled_kappa_and_the_test_prints_f():
    frame = graded(4)
    result = agree(frame, [*"ABC"], cluster="k")
    tables = [metrics.confusion_matrix(rows.A, rows.B, labels=GRADES) for _, rows in frame.groupby("k")]
    assert list(result.get("kappa", "A vs B")[["estimate", "lower", "upper"]]) == pytest.approx(
        pooled_kappa(np.array(tables))[:3]
    )
    test = result.get("kappa_raters_hotelling")
    assert test["p_value"] == pytest.approx(stats.f.sf(test["value"], test["df"], test["df2"]))


def test_events_in_two_clusters_give_wide_intervals_no_test_and_the_reason():
    frame = pd.DataFrame(0, index=range(20 * 500), columns=[*"ABC"]).assign(k=lambda rows: rows.index // 500)
    for start, shifts in ((100, (0, 2, 5)), (700, (0, 3, 4))):
        for name, shift in zip("ABC", shifts, strict=True):
            frame.loc[start + shift : start + 15 + shift, name] = 1
    result = agree(frame, [*"ABC"], cluster="k")
    row = result.get("kappa", "A vs B")
    assert row["lower"] < 0 < 0.95 < row["upper"] and "no more than 2 clusters" in row["note"]
    for name in ("kappa_raters_hotelling", "kappa_raters_wald"):
        assert np.isnan(result.get(name)["p_value"]) and "too few clusters" in result.get(name)["note"]
    assert (result.differences["p_value"].dropna() > 0.05).all()
    assert agree(frame, AB, cluster="k", interval="normal").get("kappa")["lower"] == pytest.approx(
        row["estimate"] - 1.959964 * row["se"]
    )


@pytest.mark.parametrize("raters", ["AB", "ABCD"])
def test_alpha_is_krippendorffs_on_both_scales(raters):
    frame = graded(5, raters, gaps=0.3)
    result, panel = agree(frame, [*raters], order=GRADES), (" vs " if len(raters) == 2 else ", ").join(raters)
    for name, level in (("krippendorff_alpha", "nominal"), ("krippendorff_alpha_ordinal", "ordinal")):
        peer = krippendorff.alpha(frame[[*raters]].to_numpy().T, level_of_measurement=level)
        assert result.get(name, panel)["estimate"] == pytest.approx(peer)


def test_a_panel_with_single_ratings_has_gwets_values_and_says_how_many_items_had_fewer():
    """The values are irrCAC 0.4.4's, from CAC(frame, weights=..., digits=10).fleiss() and .gwet()."""
    ratings = ["11.1", "222.", "2322", "333.", "1...", "..3.", "1211", "3.3.", "4434", ".4.4", "4...", "1321"]
    frame = pd.DataFrame([list(item) for item in ratings], columns=[*"abcd"])
    result = agree(frame, panels=[[*"abcd"]], order=[1, 2, 3, 4], missing=["."])
    expected = {
        "fleiss_kappa": 0.650273224,
        "gwet_ac1": 0.6556495004,
        "fleiss_kappa_linear": 0.7619711762,
        "gwet_ac2_linear": 0.7667425968,
        "fleiss_kappa_quadratic": 0.8518518519,
        "gwet_ac2_quadratic": 0.8561797753,
    }
    assert {name: result.get(name)["estimate"] for name in expected} == pytest.approx(expected)
    assert "8 of 12 items have fewer than 4 ratings. In 3 there is only one" in result.notes[0]


@pytest.mark.parametrize(
    ("first", "second", "category", "reason"),
    [("0101", "1111", "", "B gave every item the same"), ("abcabc", "abaabb", "c", "B never chose this")],
)
def test_a_kappa_of_zero_by_construction_says_why(first, second, category, reason):
    row = agree(pd.DataFrame({"A": list(first), "B": list(second)}), AB).get("kappa", category=category)
    assert row["estimate"] == pytest.approx(0) and reason in row["note"]


def test_the_odd_coder_stands_out():
    frame = graded(6, "ABCDE", clusters=12)
    frame["D"] = frame["D"].where(np.random.default_rng(6).random(len(frame)) < 0.6, 1)
    result = agree(frame, [*"ABCDE"], cluster="k")
    kappas = result.pooled.query("statistic == 'kappa' and category == ''").set_index("raters")["estimate"]
    own, gap = kappas.index.str.contains("D"), result.get("mean_kappa_difference", "D")
    assert result.get("mean_kappa", "D")["estimate"] == pytest.approx(kappas[own].mean())
    assert gap["estimate"] == pytest.approx(kappas[own].mean() - kappas[~own].mean())
    assert list(result.coders.query("statistic == 'mean_kappa_difference' and upper < 0")["raters"]) == ["D"]


@pytest.mark.parametrize("design", [{}, {"cluster": "k"}])
def test_a_table_of_frequencies_is_its_items(design):
    frame = graded(7, gaps=0.2)
    tallied = frame.value_counts(dropna=False).reset_index(name="n")
    one, two = agree(frame, [*"ABC"], **design), agree(tallied, [*"ABC"], frequency="n", **design)
    pd.testing.assert_frame_equal(one.estimates, two.estimates)
    assert one.dropped == two.dropped
    with pytest.raises(InputError, match=r"row 0.*no frequency"):
        agree(tallied.assign(n=0.5, A=1, B=1), AB, frequency="n")


@pytest.fixture
def long():
    frame = graded(8, gaps=0.1)
    frame["lesion"] = frame.groupby("k").cumcount()
    return frame, frame.melt(["k", "lesion"], var_name="reader", value_name="grade").dropna().sample(
        frac=1, random_state=1
    )


def test_a_long_table_is_read_as_the_wide_one(long):
    wide, rows = long
    expected = agree(wide, [*"ABC"], cluster="k").estimates
    pd.testing.assert_frame_equal(agree(rows, [*"ABC"], cluster="k").estimates, expected)
    respelled = rows.assign(lesion=rows["lesion"].astype(str) + np.where(rows["reader"] == "B", ".0", ""))
    pair = agree(respelled, AB, cluster="k")
    assert pair.get("kappa")["estimate"] == pytest.approx(expected["estimate"][2])
    assert f"left out: {(rows['reader'] == 'C').sum()}" in pair.notes[0]
    with pytest.raises(InputError, match="no row has 'Bb' under 'reader'"):
        agree(rows, ["A", "Bb"], cluster="k")
    rows = rows.assign(seconds=range(len(rows)))
    with pytest.raises(InputError, match="--item COL and --rating COL"):
        agree(rows, [*"ABC"], cluster="k")
    named = agree(rows, [*"ABC"], cluster="k", item="lesion", rating="grade")
    pd.testing.assert_frame_equal(named.estimates, expected)
    with pytest.raises(InputError, match="rated this item before"):
        agree(rows, AB, item="lesion", rating="grade")
    assert agree(rows, AB, item=["k", "lesion"], rating="grade").get("kappa")["estimate"] == pytest.approx(
        expected["estimate"][2]
    )


def test_raters_in_rows_are_named_as_the_cause():
    frame = pd.DataFrame([["A", 0, 1, 1, 0], ["B", 0, 1, 0, 0]], columns=["rater", "i1", "i2", "i3", "i4"])
    with pytest.raises(InputError, match=r"raters are in rows.*Transpose"):
        agree(frame, AB)
