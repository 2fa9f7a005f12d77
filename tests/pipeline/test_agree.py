import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats import contingency_tables, proportion

from kappa_cli import agree
from kappa_cli.classical.of_study import agree_counts
from kappa_cli.classical.sample import Plan
from kappa_cli.counts.count import count
from kappa_cli.errors import InputError
from kappa_cli.ratings.ratings import Ratings, Recording

AB = ["A", "B"]
NUMBERS = ["estimate", "se", "lower", "upper", "se_naive"]


def table(both, only_a, only_b, neither):
    rows = [(1, 1)] * both + [(1, 0)] * only_a + [(0, 1)] * only_b + [(0, 0)] * neither
    return pd.DataFrame(rows, columns=AB)


def clustered(rng, clusters=12, size=15):
    """Thresholded normals with r1 = r2 = 0.3, r3 = 0.6 and r4 = 0.2, so that kappa is 2 asin(0.6) / pi."""
    shared = rng.normal(0, 0.2**0.5, (clusters, 1)) + rng.normal(0, 0.4**0.5, (clusters, size))
    latent = shared + rng.normal(0, 0.1**0.5, (3, clusters, 1)) + rng.normal(0, 0.3**0.5, (3, clusters, size))
    frame = pd.DataFrame((latent > 0).reshape(3, -1).T.astype(int), columns=[*AB, "C"])
    return frame.assign(k=np.repeat(np.arange(clusters), size))


@pytest.fixture
def frame():
    return clustered(np.random.default_rng(1))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (  # Table 2 of the thesis
            (36, 12, 20, 12),
            {
                "observed_agreement": 0.6,
                "kappa": 3 / 23,
                "scott_pi": 11 / 91,
                "dice": 9 / 13,
                "lambda": 5 / 13,
            },
        ),
        ((82, 18, 0, 0), {"kappa": 0, "observed_agreement": 0.82, "pabak": 0.64}),
        ((90, 5, 5, 0), {"kappa": -1 / 19, "pabak": 0.8, "gwet_ac1": 0.805 / 0.905}),
        (
            (40, 10, 20, 130),
            {"sensitivity": 0.8, "specificity": 13 / 15, "ppv": 2 / 3, "npv": 13 / 14, "kappa": 0.625},
        ),
    ],
)
@pytest.mark.parametrize("raters", [AB, AB[::-1]])
def test_known_tables(cells, expected, raters):
    result = agree(table(*cells), raters, reference="A")
    assert {name: result.get(name)["estimate"] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_an_undefined_value_is_no_number_and_says_why():
    result = agree(table(5, 0, 0, 0), AB, reference="A")
    assert result.get("observed_agreement")["estimate"] == 1
    for name, reason in (("kappa", "one category"), ("specificity", "reference gave no negative")):
        assert result.get(name)[NUMBERS].isna().all()
        assert reason in result.get(name)["note"]
    assert "never disagree" in result.get("mcnemar")["note"]


def test_perfect_agreement_gets_no_interval_of_zero_width():
    result = agree(table(20, 0, 0, 10), AB, reference="A")
    assert result.get("kappa")["estimate"] == pytest.approx(1)
    assert np.isnan(result.get("kappa")["lower"])
    exact = proportion.proportion_confint(20, 20, method="beta")
    assert list(result.get("sensitivity")[["lower", "upper"]]) == pytest.approx(exact)


def test_blank_ratings_are_dropped_and_counted():
    result = agree(pd.DataFrame({"A": [1, 1, 0, 0, None, None], "B": ["1", "0", "0", "0", "", " "]}), AB)
    assert list(result.get("kappa")[["estimate", "items"]]) == pytest.approx([0.5, 4])
    assert result.dropped == {"A vs B": 2}


def test_reversed_labels_get_a_hint():
    result = agree(table(0, 2, 2, 0), AB)
    assert result.get("kappa")["estimate"] == -1
    assert "reversed" in " ".join(result.notes)


def test_categories_pair_by_label_whatever_their_position_or_case():
    first = pd.Categorical(["x", "y", "y"], ["x", "y"])
    second = pd.Categorical(["X ", "Y", "Y"], ["Y", "unused", "X "])
    assert agree(pd.DataFrame({"A": first, "B": second}), AB).get("kappa")["estimate"] == pytest.approx(1)


@pytest.mark.parametrize(("first", "second"), [("+-+-", "+---"), ("0112", "0111"), ("W12R", "W122")])
def test_signs_and_categories_that_one_rater_never_uses_are_ratings(first, second):
    result = agree(pd.DataFrame({"A": list(first), "B": list(second)}), AB)
    assert result.get("observed_agreement")["estimate"] == 0.75


def test_booleans_pair_with_numbers():
    frame = table(40, 10, 20, 130)
    result = agree(frame.assign(A=frame["A"].astype(float), B=frame["B"] > 0), AB, reference="A")
    assert result.get("sensitivity")["estimate"] == pytest.approx(0.8)


def test_an_unused_category_changes_only_the_weighted_kappas():
    frame = pd.DataFrame({"A": list("aabbddabdaa"), "B": list("abbdddababb")})
    plain, declared = (
        agree(frame, AB, order=list(order)).pooled.set_index("statistic") for order in ("abd", "abcd")
    )
    unweighted = ~plain.index.str.contains("linear|quadratic")
    pd.testing.assert_frame_equal(plain[unweighted], declared[unweighted])
    assert plain.loc["kappa_linear", "estimate"] != pytest.approx(declared.loc["kappa_linear", "estimate"])


def test_positive_alone_keeps_the_categories_and_negative_merges_them():
    frame = pd.DataFrame({"A": list("aabbccab"), "B": list("abbcccac")})
    merged = agree((frame == "a").astype(int), AB)
    kept = agree(frame, AB, positive=["a"])
    assert kept.get("dice")["estimate"] == pytest.approx(merged.get("dice")["estimate"])
    assert kept.get("kappa")["estimate"] == pytest.approx(agree(frame, AB).get("kappa")["estimate"])
    both = agree(frame, AB, positive=["a"], negative=["b", "c"])
    pd.testing.assert_frame_equal(both.estimates, merged.estimates)


def test_row_order_and_cluster_names_do_not_matter(frame):
    other = frame.sample(frac=1, random_state=2).assign(k=lambda rows: "s" + (99 - rows["k"]).astype(str))
    one, two = (agree(each, [*AB, "C"], cluster="k") for each in (frame, other))
    pd.testing.assert_frame_equal(one.estimates, two.estimates)
    pd.testing.assert_frame_equal(one.tests, two.tests)


def test_swapping_the_labels_leaves_agreement_alone(frame):
    one, two = (
        agree(each, AB, cluster="k").pooled for each in (frame, frame.assign(A=1 - frame.A, B=1 - frame.B))
    )
    symmetric = ~one["statistic"].isin(["dice", "lambda", "prevalence_difference"])
    pd.testing.assert_frame_equal(one[symmetric], two[symmetric])


def test_repeating_every_row_shrinks_only_the_naive_error(frame):
    once, often = (agree(pd.concat([frame] * times), AB, cluster="k").get("kappa") for times in (1, 4))
    assert often["se"] == pytest.approx(once["se"])
    assert often["se_naive"] == pytest.approx(once["se_naive"] / 2)
    assert often["design_effect"] == pytest.approx(4 * once["design_effect"])
    assert often["df"] == 11


def test_groups_and_clusters_equal_their_own_analyses(frame):
    frame["g"] = np.where(frame["k"] < 5, "x", "y")
    result = agree(frame, AB, cluster="k", group="g", by_cluster=True)
    x, y = (agree(frame[frame["g"] == group], AB, cluster="k").get("kappa") for group in "xy")
    assert list(result.get("kappa", group="x")[NUMBERS]) == pytest.approx(list(x[NUMBERS]))
    wald = (x["estimate"] - y["estimate"]) ** 2 / (x["se"] ** 2 + y["se"] ** 2)
    assert result.get("kappa_group_wald")["value"] == pytest.approx(wald)
    for name in ("kappa", "gwet_ac1", "krippendorff_alpha", "dice"):
        alone, row = agree(frame[frame["k"] == 10], AB).get(name), result.get(name, cluster="10")
        assert (row["estimate"], row["se_naive"]) == pytest.approx((alone["estimate"], alone["se"]))


def test_groups_that_share_clusters_are_compared_as_dependent(frame):
    long = pd.concat([frame.assign(g="x"), frame.assign(g="y", B=frame["C"])])
    by_group = agree(long, AB, cluster="k", group="g").get("kappa_group_hotelling")
    by_raters = agree(frame, panels=[AB, ["A", "C"]], cluster="k").get("kappa_raters_hotelling")
    assert list(by_group[["value", "df2", "p_value"]]) == pytest.approx(
        list(by_raters[["value", "df2", "p_value"]])
    )


def test_the_test_of_two_prevalences_reduces_to_known_ones(frame):
    independent = agree(frame, AB, cluster=None)
    crosstab = pd.crosstab(frame["A"], frame["B"])
    for name, options in (("mcnemar", {"exact": False, "correction": False}), ("mcnemar_exact", {})):
        peer = contingency_tables.mcnemar(crosstab, **options)
        assert independent.get(name)["p_value"] == pytest.approx(peer.pvalue)
    singles, plain = agree(frame.assign(k=frame.index), AB, cluster="k"), independent.get("mcnemar")["value"]
    assert [singles.get(name)["value"] for name in ("durkalski", "eliasziw")] == pytest.approx([plain] * 2)
    assert singles.get("obuchowski")["value"] == pytest.approx(plain * 179 / 180)
    paired = stats.ttest_rel(*(frame.groupby("k")[rater].mean() for rater in AB))
    result = agree(frame, AB, cluster="k")
    row = result.get("prevalence_difference")
    assert row["estimate"] / row["se"] == pytest.approx(paired.statistic)
    # With clusters of one size, Yang's variance is the mean of the null and the sample variance.
    assert 2 / result.get("yang")["value"] == pytest.approx(
        1 / result.get("obuchowski")["value"] + paired.statistic**-2
    )


def test_eliasziw_counts_clusters_of_identical_items_as_one_item_each():
    items = table(6, 7, 2, 5).reset_index()
    result = agree(pd.concat([items] * 4), AB, cluster="index")
    assert result.get("eliasziw")["value"] == pytest.approx((7 - 2) ** 2 / (7 + 2))


def test_donners_statistic_is_pearsons_under_the_common_kappa():
    frame = pd.concat([table(40, 10, 10, 40).assign(g=1), table(30, 20, 20, 30).assign(g=2)])
    result = agree(frame, AB, group="g")
    peer = stats.chisquare([40, 20, 40, 30, 40, 30], [35, 30, 35] * 2)
    assert result.get("intraclass_kappa_common")["estimate"] == pytest.approx(0.4)
    assert result.get("intraclass_kappa_group_donner")["value"] == pytest.approx(peer.statistic)


def test_whole_weights_act_as_repeated_rows_and_strata_centre_their_own_clusters(frame):
    frame = frame.assign(w=np.arange(len(frame)) % 3, h=frame["k"] % 2)
    weighted = agree(frame, AB, cluster="k", weight="w").get("kappa")
    repeated = agree(frame.loc[frame.index.repeat(frame["w"])], AB, cluster="k").get("kappa")
    assert list(weighted[NUMBERS[:4]]) == pytest.approx(list(repeated[NUMBERS[:4]]))
    shares = (frame["A"] == frame["B"]).groupby([frame["h"], frame["k"]]).mean()
    stratified = agree(frame.assign(k=frame["k"] // 2), AB, cluster="k", stratum="h").get(
        "observed_agreement"
    )
    assert stratified["se"] ** 2 == pytest.approx((shares.groupby("h").var() / 6).sum() / 4)
    assert stratified["df"] == 10


@pytest.mark.parametrize("design", [{}, {"cluster": "k"}, {"cluster": "k", "stratum": "h", "weight": "w"}])
def test_the_bootstrap_agrees_with_the_delta_method_and_repeats(design):
    frame = clustered(np.random.default_rng(3), 40, 20).assign(h=lambda f: f.k % 4, w=lambda f: 1 + f.k % 3)
    one, two = (agree(frame, AB, bootstrap=2000, **design).pooled.query("replicates > 0") for _ in range(2))
    pd.testing.assert_frame_equal(one, two)
    rows = one[one["statistic"] != "chance_agreement"]  # flat at a prevalence of a half
    assert list(rows["se_bootstrap"]) == pytest.approx(list(rows["se"]), rel=0.06)


def test_the_correlations_recover_the_latent_ones():
    frame = clustered(np.random.default_rng(4), 3000, 12)
    result = agree(frame, AB, cluster="k")
    for name, truth in {"r1": 0.3, "r2": 0.3, "r3": 0.6, "r4": 0.2}.items():
        for row, expected in (
            (result.get(f"{name}_latent"), truth),
            (result.get(name), 2 * np.arcsin(truth) / np.pi),
        ):
            assert abs(row["estimate"] - expected) < 3 * row["se"] < 0.04
    assert result.get("r3")["estimate"] == pytest.approx(frame["A"].corr(frame["B"]))


@pytest.mark.parametrize("seed", range(25))
def test_tiny_tables_give_ordered_limits_in_range_or_a_reason(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 14)
    frame = pd.DataFrame(rng.choice([0, 1, np.nan], (size, 3), p=[0.55, 0.3, 0.15]), columns=[*AB, "C"])
    frame.loc[0, AB] = 1
    frame = frame.assign(k=rng.integers(3, size=size), g=rng.integers(2, size=size))
    design = {"cluster": "k", "by_cluster": True} if seed % 3 else {}
    with np.errstate(all="raise", under="ignore"):
        result = agree(frame, [*AB, "C"], group="g", reference="A", bootstrap=20, **design)
    rows = result.estimates.query("cluster == '' and statistic != 'intraclass_kappa_common'")
    assert (rows[rows["lower"].isna()]["note"] != "").all()
    for rest, column in (
        (result.estimates, "estimate"),
        (result.tests, "p_value"),
        (result.differences, "p_value"),
    ):
        assert (rest[rest[column].isna()]["note"] != "").all()
    limits = rows.dropna(subset="lower")
    assert ((limits["lower"] >= -1) & (limits["lower"] < limits["upper"]) & (limits["upper"] <= 1)).all()
    assert limits["estimate"].between(limits["lower"] - 1e-12, limits["upper"] + 1e-12).all()


def test_counts_give_what_the_items_give(frame):
    pairs = (("A", "B"), ("A", "C"))
    values = {name: frame[name].to_numpy().reshape(12, 15) for name in "ABC"}
    counts = count(Ratings.from_arrays(values, recordings=[Recording(str(k)) for k in range(12)]), pairs, 5.0)
    options = {"reference": "A", "by_cluster": True}
    from_counts, from_items = (
        agree_counts(counts, plan=Plan(**options)),
        agree(frame, panels=pairs, cluster="k", **options),
    )
    for name in ("estimates", "tests", "differences"):
        pd.testing.assert_frame_equal(getattr(from_counts, name), getattr(from_items, name))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"raters": ["A"]}, "two or more"),
        ({}, {"raters": ["A", "A"]}, "twice"),
        ({}, {"raters": ["A", "Bb"]}, "Did you mean 'B'"),
        ({}, {"cluster": "A"}, "both"),
        ({}, {"reference": "k"}, "not one of the raters"),
        ({}, {"order": [0, 2]}, "row 2.*'1'.*no list"),
        ({}, {"order": [0, 1, 1]}, "twice"),
        ({}, {"positive": ["yse"]}, "nobody"),
        ({}, {"negative": [0]}, "positive"),
        ({}, {"level": 95}, "0.95"),
        ({}, {"bootstrap": 10**9}, "at most"),
        ({}, {"by_cluster": True}, "cluster"),
        ({"B": ["n", "y", "y", "y"]}, {}, "no label in common"),
        ({"B": ["a", "b", "a", "b"]}, {}, "no label in common"),
        ({"B": [0, 1, "l", 0]}, {}, "row 2.*'l'.*not look like a rating"),
        ({"A": ["yes", "no", "yse", "no"], "B": ["yes", "no"] * 2}, {}, "row 2.*'yse'"),
        ({"A": list("ab.a"), "B": list("ab.b")}, {}, "row 2.*'missing'"),
        ({"A": [0, -99, 1, 1], "B": [0, -99, 1, 0]}, {}, "row 1.*'-99'.*'missing'"),
        ({"A": [0, -1, 1, 2], "B": [0, -1, 1, 2]}, {}, "row 1.*'-1'.*'missing'"),
        ({"A": ["a", "None", "b", "a"], "B": ["a", "None", "b", "b"]}, {}, "row 1.*'None'.*'categories'"),
        ({"k": ["aB", "aB", "Ab", "c"]}, {"cluster": "k"}, "'aB' and 'Ab'.*--id-case"),
        ({"B": None}, {}, "no row has"),
        ({"A": ["a", "b", "a", "b"], "B": ["a"] * 4}, {"reference": "A"}, "positive"),
        ({"k": [1, None, 2, 2]}, {"cluster": "k"}, "row 1.*'k'"),
        ({"w": [1, 1, -1, 1]}, {"weight": "w"}, "row 2.*weight"),
        ({"w": [1, 1, 1, "x"]}, {"weight": "w"}, "row 3.*weight"),
        ({"h": [1, 1, 2, 2]}, {"cluster": "k", "stratum": "h"}, "stratum '1'.*one cluster"),
    ],
)
def test_mistakes_name_their_cause(change, options, message):
    frame = pd.DataFrame({"A": [0, 0, 1, 1], "B": [0, 0, 1, 0], "k": [1, 1, 2, 2]}).assign(**change)
    with pytest.raises(InputError, match=message):
        agree(frame, **{"raters": AB} | options)


@pytest.mark.parametrize("items", [20, 500, 5000])
def test_measurements_are_refused_as_ratings(items):
    values = np.random.default_rng(0).normal(50, 10, items).round(2)
    with pytest.raises(InputError, match="measurements"):
        agree(pd.DataFrame({"A": values, "B": values[::-1]}), AB)


def test_many_whole_numbers_are_taken_as_categories_with_a_word_on_measurements():
    frame = pd.DataFrame({"A": range(30), "B": range(30)})
    assert "measurements" in agree(frame, AB).notes[0]
    assert not any("measurements" in note for note in agree(frame, AB, order=range(30)).notes)


@pytest.mark.parametrize(
    ("first", "second", "options", "categories"),
    [
        (["1.1", "1.10", "2"], ["1.10", "1.10", "2.0"], {}, ("1.1", "1.10", "2")),
        (["0.5", "1", "1"], ["0.50", "1.00", "0.50"], {}, ("0.5", "1")),
        (["1.1", "1.1", "2"], ["1.10", "1.10", "2"], {"order": ["1.10", "1.1", 2]}, ("1.10", "1.1", "2")),
        (["-1", "0", "1"], ["-1", "1", "1"], {"order": [-1, 0, 1]}, ("-1", "0", "1")),
        (["W", "1", "2"], ["W", "3", "R"], {}, ("1", "2", "3", "R", "W")),
        (["98", "99", "97"], ["98", "99", "99"], {}, ("97", "98", "99")),
        (["None", "a", "b"], ["none", "a", "a"], {"categories": ["None", "a", "b"]}, ("None", "a", "b")),
    ],
)
def test_spellings_merge_only_where_they_cannot_be_two_codes(first, second, options, categories):
    assert agree(pd.DataFrame({"A": first, "B": second}), AB, **options).categories == categories


@pytest.mark.parametrize("code", [-1, 9, 88, -99, "X", "not applicable"])
def test_a_code_for_no_rating_that_all_raters_use(code):
    frame = pd.DataFrame({"A": [0, 0, 1, 1, code], "B": [0, 1, 1, 1, code]})
    with pytest.raises(InputError, match="'missing'"):
        agree(frame, AB)
    assert agree(frame, AB, missing=[code]).get("kappa")["estimate"] == pytest.approx(0.5)


@pytest.mark.parametrize(("id_case", "clusters"), [("keep", 3), ("ignore", 2)])
def test_the_case_of_ids_can_be_declared(id_case, clusters):
    frame = table(1, 1, 1, 1).assign(k=["aB", "aB ", "Ab", "c"])
    assert agree(frame, AB, cluster="k", id_case=id_case).get("kappa")["clusters"] == clusters
