import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, recall_score

import kappa_cli
from kappa_cli.pipeline.report import gather
from kappa_cli.present.report.answer import answers, headline
from kappa_cli.present.report.caveats import caveats, checks_made
from kappa_cli.present.report.differences import difference_tables
from kappa_cli.present.report.material import Variant
from kappa_cli.present.report.tables import sections
from kappa_cli.present.words import estimate


def said(run):
    """On kappa."""
    found = answers(gather(run))
    return [text for question, text in found.items() if not re.search("totals|events", question)]


def warned(run, **options):
    return " ".join(caveats(gather(run, **options)))


def test_a_known_level_difference_and_fall_are_stated(fitted):
    run = fitted("ABC", 20, 600, lambda k, t: (0, 0.02 + 0.06 * t, 0.1 + 0.2 * t)[k])
    level, difference, change = said(run)
    # Flipping a balanced truth at rate e gives kappa 1 - 2e.
    first, second = re.match(r".*? is (\S+) .*? for A vs B and (\S+) .*? for A vs C", level).groups()
    assert (float(first), float(second)) == pytest.approx((0.9, 0.6), abs=0.03)
    assert re.match(r"Yes: kappa is higher for A vs B than for A vs C, by 0\.[23]", difference)
    assert "kappa falls" in change
    assert "settle" not in change


def test_a_rise_is_stated_and_one_pair_has_no_comparison(fitted):
    _, change = said(fitted(error=lambda k, t: 0.15 * (1 - t)))
    assert "kappa rises: the change is +" in change


def test_an_interval_with_zero_leaves_the_question_open(fitted):
    _, difference, change = said(fitted("ABC"))
    assert "do not settle" in difference
    assert re.search(r"do not settle.*room for a fall of 0\.\d+ or a rise of 0\.\d+", change)
    assert not re.search(r"(?i)no (change|difference)|unchanged|the same|falls|rises", difference + change)


def test_a_dip_between_equal_ends_is_not_missed(fitted):
    _, change = said(fitted(error=lambda k, t: 0.02 + 0.5 * t * (1 - t), model={"knots": 0, "trend": 2}))
    assert "TIME² excludes zero" in change


def test_a_model_without_time_says_nothing_of_change(fitted):
    assert "cannot say" in said(fitted(model={"knots": 0, "trend": 0}))[-1]


def test_many_pairs_are_summed_up_by_their_extremes(crowded):
    level, difference, *_ = found = said(crowded)
    assert re.search(
        r"between .* for scorer_4 vs scorer_5 where site = \w+ and .* scorer_1 vs scorer_2", level
    )
    assert "of 45 comparisons show" in difference
    assert "not adjusted" in difference
    assert len(" ".join(found)) < 2500


def test_rounding_keeps_a_limit_on_its_side_of_zero():
    rng = np.random.default_rng(1)
    for low in rng.choice([-1, 1], 200) * 10 ** rng.uniform(-4, -1, 200):
        text = estimate(pd.Series({"q2.5": low, "q50": 0.2, "q97.5": 0.4}), "+")
        assert np.sign(float(re.search(r"\((\S+)", text)[1].replace("−", "-"))) == np.sign(low)


def test_clean_data_get_no_caution_but_the_approximation(fitted):
    material = gather(fitted(subjects=20))
    assert [text.partition(":")[0] for text in caveats(material)] == ["Approximate"]
    assert "found no fault" in checks_made(material)[-1]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda f: f, "only 6 subjects"),
        (lambda f: f.assign(B=f["B"].where(f["time"] % 5 > 0)), "20% for A vs B"),
        (lambda f: f[~f["time"].between(60, 179)], "50% for A vs B"),
        (lambda f: f.assign(B=f.groupby("subject")["B"].shift(3)), "B is out of step with A"),
        (lambda f: f.assign(A=f["A"] * (f["subject"] > "s1"), B=f["B"] * (f["subject"] > "s1")), "In 2 of 6"),
    ],
)
def test_flaws_in_the_data_are_named(fitted, edit, expected):
    assert expected in warned(fitted(edit=edit))


def test_a_fit_that_has_not_converged_is_flagged_first(fitted, page_of):
    run = fitted()
    material = gather(replace(run, analyses=(replace(run.analyses[0], problems=["R-hat reaches 1.3"]),)))
    assert "has not converged: R-hat reaches 1.3" in caveats(material)[0]
    page = page_of(material)
    assert page.index("NOT CONVERGED") < page.index("<h2>Findings")


def test_analyses_that_disagree_are_flagged_and_named_by_their_settings(fitted):
    run, other = fitted(), fitted(error=lambda k, t: 0.3 * t, model={"knots": 3})
    others = [Variant.of(other, other.analyses[0])]
    assert list(gather(run, others=others).variants) == ["knots 0", "knots 3"]
    assert re.search("moves by up to .* whether agreement changes", warned(run, others=others))
    assert "compared" not in warned(run, others=[Variant.of(run, run.analyses[0])])


def test_the_methods_follow_the_run_and_cite_what_they_list(fitted, page_of):
    model = {"knots": 4, "kappa": "intraclass", "marginal_link": "logit", "priors": {"tau_K": {"sd": 0.2}}}
    run = fitted(model=model, data={"positive": [1], "negative": [0], "skip": "30s"})
    methods = page_of(gather(run)).partition("<h2>Methods")[2].partition("</details>")[0]
    text, _, references = " ".join(methods.split()).partition("References")
    for fact in (
        "6 subjects",
        "first 30 seconds",
        "4.5 minutes of ratings",
        "4 knots",
        "The logit of",
        "for tau_K",
    ):
        assert fact in text
    assert "Vanbelle" in references
    assert "Stan" not in methods
    assert set(map(int, re.findall(r"\[(\d+)\]", text))) == set(range(1, references.count("<li>") + 1))


def test_a_fit_warns_once_of_labels_that_may_be_reversed(fitted):
    run = fitted(error=lambda k, t: 0.68 * k)
    assert len([caution for caution in run.cautions if "reversed" in caution]) == 1


def test_the_state_and_the_groups_are_named_in_the_users_words(fitted, page_of):
    def sloppy_in_the_north(frame):
        north = frame["subject"] < "s4"
        return frame.assign(
            site=np.where(north, "north", "south"), B=frame["B"] ^ (north & (frame["time"] % 5 == 0))
        )

    data, model = {"positive": [1], "negative": [0], "state": "wake"}, {"knots": 0, "agreement": "site"}
    material = gather(fitted(subjects=8, edit=sloppy_in_the_north, data=data, model=model))
    assert headline(material).startswith("On wake, kappa over all epochs is")
    assert material.scene.probability_label == "Probability of wake"
    groups = answers(material)["Do the groups differ?"]
    assert groups.startswith("Yes: kappa is higher where site = south than where site = north")
    assert "verdict" not in groups

    kappa = material.analysis.derived.kappa
    kappa.loc[kappa["quantity"] == "group_difference", ["q2.5", "q97.5"]] = -1.0, 1.0
    assert "By the classical test the verdict differs" in answers(material)["Do the groups differ?"]


def test_groups_of_two_covariates_are_checked_against_the_classical_test(fitted):
    def crossed(frame):
        number = frame["subject"].str[1:].astype(int)
        return frame.assign(site=np.where(number < 8, "north", "south"), arm=number % 2, age=number)

    model = {"knots": 0, "agreement": "site + arm + age", "categorical": ["arm"]}
    material = gather(fitted(subjects=16, epochs=150, edit=crossed, model=model))
    [table] = difference_tables(material)
    assert len(table.rows) == 6
    for _, pooled, _, classical in table.rows:  # one number, by two routes
        first, second = (float(cell.split()[0].replace("−", "-")) for cell in (pooled, classical))
        assert first == pytest.approx(second, abs=0.011)

    kappa = material.analysis.derived.kappa
    kappa.loc[kappa["quantity"] == "group_difference", ["q2.5", "q50", "q97.5"]] = 0.01, 0.02, 0.03
    groups = answers(material)["Do the groups differ?"]
    assert "By the classical test the verdict differs in" in groups
    assert "all groups at once finds no difference" in groups
    assert any("classical test" in note for note in next(difference_tables(material)).notes)


@pytest.mark.parametrize("exclusive", [True, False])
def test_groups_that_differ_on_one_category_are_found(fitted, exclusive):
    def staged(frame):
        deep = frame["time"] % 30 < 10
        unsure = np.random.default_rng(1).random(len(frame)) < np.where(frame["subject"] < "s4", 0.4, 0.05)
        both = {"A": frame["A"].mask(deep, 2), "B": frame["B"].mask(deep & ~unsure, 2)}
        return frame.assign(site=np.where(frame["subject"] < "s4", "north", "south"), **both)

    data = {"categories": {"wake": [0], "light": [1], "deep": [2]}, "exclusive": exclusive}
    material = gather(fitted(subjects=8, edit=staged, data=data, model={"knots": 0, "agreement": "site"}))
    assert (
        "higher where site = south than where site = north, on deep"
        in answers(material)["Do the groups differ?"]
    )
    assert [bool(row[-1]) for row in next(difference_tables(material)).rows] == [True] * (3 + exclusive)


def test_the_findings_give_the_bias_and_the_events_of_the_commands(fitted):
    material = gather(fitted(edit=lambda frame: frame.assign(B=frame["A"] | (frame["time"] < 40))))
    found, totals = answers(material), material.observed.totals
    assert f"B less A is {totals.get('bias', 'duration')['estimate']:+.1f} s" in found["Do the totals agree?"]
    f1 = float(re.search(r"F1 is (\S+)", found["Are the same events found?"])[1])
    assert f1 == pytest.approx(material.observed.events.get("f1")["estimate"], abs=0.005)


def test_a_binary_study_gets_each_pairs_sensitivity_and_specificity(fitted):
    frames = []
    run = fitted("ABC", edit=lambda frame: frames.append(frame) or frame, pairs=[["A", "B"], ["C", "B"]])
    for part, first in zip(sections(gather(run))["confusion"].parts, "AC", strict=True):
        accuracy = dict(zip(part.tables[1].headings, part.tables[1].rows[0], strict=True))
        for name, label in (("Sensitivity", 1), ("Specificity", 0)):
            expected = recall_score(frames[0][first], frames[0]["B"], pos_label=label)
            assert accuracy[name].startswith(f"{expected:.3f} (")


def test_a_classical_test_of_pairs_that_disagrees_is_mentioned(fitted):
    material = gather(fitted("ABC"))
    kappa = material.analysis.derived.kappa
    kappa.loc[kappa["quantity"] == "difference", ["q2.5", "q50", "q97.5"]] = 0.01, 0.02, 0.03
    assert "By the classical test the verdict differs" in answers(material)["Do the pairs differ?"]


@pytest.mark.parametrize(
    "setting", ["model.method=robust", "model.method=published", "data.ordered=true", "data.exclusive=false"]
)
def test_any_scale_gets_a_report_with_the_numbers_of_the_commands(setting, page_of):
    rng = np.random.default_rng(1)
    truth = rng.integers(0, 3, 300).repeat(4)
    labels = {
        name: np.array(["lie", "sit", "walk"])[
            np.where(rng.random(1200) < 0.2, rng.integers(0, 3, 1200), truth)
        ]
        for name in "AB"
    }
    study = kappa_cli.read_labels(
        labels, "1s", subject=np.arange(1200) // 200, categories=["lie", "sit", "walk"],
        overrides=[setting, "sampler.engine=laplace", "sampler.iterations=200", "model.knots=0"],
    )  # fmt: skip
    run = kappa_cli.fit(study)
    material = gather(run)
    weights = "linear" if "ordered" in setting else None
    if material.scale.exclusive:
        codes = [np.unique(own, return_inverse=True)[1] for own in labels.values()]
        assert material.headline["q50"].item() == pytest.approx(
            cohen_kappa_score(*codes, weights=weights), abs=0.003
        )
    else:
        assert list(material.headline["category"]) == ["lie", "sit", "walk"]
    for name, call in {
        "agreement": kappa_cli.agree,
        "events": kappa_cli.agree_events,
        "totals": kappa_cli.agree_totals,
    }.items():
        pd.testing.assert_frame_equal(getattr(material.observed, name).estimates, call(study).estimates)
    assert "On lie, sit and walk, kappa" in page_of(material)
    assert [axes.get_title("left") for axes in run.figure("categories").axes] == ["lie", "sit", "walk"]
    assert run.figure("posterior").axes and run.figure("ratings").axes and run.figure("fit-check").axes


def test_the_page_names_no_folder_of_the_data(tmp_path, monkeypatch, page_of):
    monkeypatch.chdir(tmp_path)
    bouts = product(range(5), "AB", range(0, 100, 20))
    rows = [f"{video},{coder},groom,{at + video * (coder == 'B')},{at + 9}" for video, coder, at in bouts]
    (tmp_path / "bouts.csv").write_text("\n".join(["subject,who,what,start,end", *rows, "1,A,,110,"]))
    data = {"file": "bouts.csv", "shape": "bouts", "observer": "who", "rating": "what", "end": "end"}
    data |= {"window": {"start": 0, "end": 120}, "epoch": "1s", "positive": ["groom"], "uncoded": "negative"}
    page = page_of(
        gather(kappa_cli.fit({"data": data, "pairs": "all"}, overrides=["sampler.engine=laplace"]))
    )
    assert "bouts.csv, line 52" in page
    assert str(tmp_path) not in page


def test_the_methods_say_what_a_format_implied(root, page_of):
    page = page_of(
        gather(kappa_cli.fit(root / "examples/boris/study.yaml", overrides=["sampler.engine=laplace"]))
    )
    assert "window of observation was the one that the files state" in page
    assert "Time between bouts counted as negative" in page
