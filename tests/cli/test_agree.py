import io
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from statsmodels.stats.inter_rater import cohens_kappa

from kappa_cli import agree
from kappa_cli.cli.main import kappa
from kappa_cli.present.figures.forest import forest_figure


def run(*arguments, status=0):
    done = CliRunner().invoke(kappa, ["agree", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def csv_rows(*arguments):
    return pd.read_csv(io.StringIO(run(*arguments, "--format", "csv").stdout))


@pytest.fixture
def lesions(root):
    return root / "examples" / "lesions.csv"


def test_all_formats_give_the_clustered_kappa(lesions):
    frame, options = pd.read_csv(lesions), (lesions, "--raters", "biopsy", "mri", "--cluster", "patient")
    peer = cohens_kappa(pd.crosstab(frame["biopsy"], frame["mri"]).to_numpy())
    expected = agree(frame, ["biopsy", "mri"], cluster="patient").get("kappa")
    row = csv_rows(*options).set_index("statistic").loc["kappa"]
    assert list(row[["estimate", "se_naive", "se"]]) == pytest.approx(
        [peer.kappa, peer.std_kappa, expected["se"]]
    )
    assert row["se"] > row["se_naive"]
    document = json.loads(run(*options, "--format", "json").stdout)
    assert [each["se"] for each in document["estimates"] if each["statistic"] == "kappa"] == [expected["se"]]
    assert re.search(rf"Cohen's kappa +{peer.kappa:.3f} +{expected['se']:.4f}", run(*options).stdout)


def test_undefined_values_say_why_in_every_format(tmp_path):
    (path := tmp_path / "same.csv").write_text("A,B\n" + "1,1\n" * 5)
    assert re.search(
        r"Cohen's kappa +- .*\[\d\] undefined: all ratings", run(path, "--raters", "A", "B").stdout, re.S
    )
    row = csv_rows(path, "--raters", "A", "B").set_index("statistic").loc["kappa"]
    assert np.isnan(row["estimate"]) and "one category" in row["note"]
    document = json.loads(run(path, "--raters", "A", "B", "--format", "json").stdout)
    assert [each["estimate"] for each in document["estimates"] if each["statistic"] == "kappa"] == [None]


def test_lists_take_negative_numbers_and_names_with_spaces(tmp_path):
    (path := tmp_path / "t.csv").write_text("first look;B;w\n-1;-1;1,5\n0;1;1\n1;1;2\n-9;1;1\n0;0;1\n")
    options = ("--raters=first look", "B", "--order", -1, 0, 1, "--missing", -9, "--weight", "w")
    rows = csv_rows(path, *options).set_index("statistic")
    assert rows.loc["observed_agreement_linear", "estimate"] == pytest.approx(5 / 5.5)


def test_a_label_in_no_list_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "t.csv").write_text("Reading study\n\nA,B\nlow,low\nhigh,hihg\n")
    message = run(path, "--raters", "A", "B", "--order", "low", "high", status=2).stderr
    assert "t.csv, line 5: the label 'hihg'" in message


def test_numbers_however_written_give_one_csv_and_dropped_rows_are_told(tmp_path):
    (clean := tmp_path / "clean.csv").write_text("A,B\n1,1\n1,0\n0,0\n0,0\n")
    (saved := tmp_path / "saved.csv").write_text("a;b\n1.0;1\n1.0;0\n0.0;0\n0.0;0\nNA;1\n;\n")
    one, two = (run(path, "--raters", "A", "B", "--format", "csv") for path in (clean, saved))
    assert one.stdout == two.stdout
    assert "dropped for A vs B: 2" in two.stderr


def test_grades_named_like_the_raters_are_ratings(tmp_path):
    (path := tmp_path / "t.csv").write_text("A,B\nA,A\nA,B\nB,B\nB,B\n")
    assert csv_rows(path, "--raters", "A", "B").set_index("statistic").loc["kappa", "estimate"] == 0.5


def test_a_study_has_subjects_as_clusters(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.choice([0, 1, np.nan], (4 * 95, 3), p=[0.5, 0.4, 0.1]), columns=list("ABC"))
    frame = frame.assign(subject=np.repeat(list("wxyz"), 95), time=np.tile(np.arange(95), 4))
    frame.to_csv(tmp_path / "data.csv", index=False)
    (study := tmp_path / "study.yaml").write_text(
        "data: {file: data.csv, positive: [1], negative: [0]}\n"
        "pairs: [[A, B], [A, C]]\ninterval: [30s, 60s]\n"
    )
    from_table = csv_rows(
        tmp_path / "data.csv", "--panel", "A", "B", "--panel", "A", "C", "--cluster", "subject"
    )
    columns = ["statistic", "raters", "estimate", "se", "p_value"]
    pd.testing.assert_frame_equal(csv_rows(study)[columns], from_table[columns])
    assert "--cluster is for tables" in run(study, "--cluster", "subject", status=2).stderr


def test_labels_stay_text_in_csv_terminal_and_plot(tmp_path):
    (path := tmp_path / "t.csv").write_text("=A,B,g\n" + "=x,=x,$\\oops$\n\x1by,=x,b\n\x1by,\x1by,b\n" * 3)
    options = (path, "--raters", "=A", "B", "--group", "g")
    assert not re.search(r"(^|,)=", run(*options, "--format", "csv").stdout, re.M)
    assert "\x1b" not in run(*options, "--plot", tmp_path / "f.svg").stdout
    assert "$\\oops$" in (tmp_path / "f.svg").read_text()


def test_a_plot_replaces_only_its_own_file(lesions, tmp_path):
    options = (lesions, "--raters", "biopsy", "mri", "--plot")
    for level in (0.9, 0.95):
        run(*options, tmp_path / "ours.png", "--level", level)
    assert (tmp_path / "ours.png").read_bytes().startswith(b"\x89PNG")
    (theirs := tmp_path / "theirs.png").write_text("a photograph")
    run(*options, theirs, status=2)
    assert theirs.read_text() == "a photograph"


def test_the_forest_plot_draws_both_intervals_of_each_row(lesions):
    result = agree(pd.read_csv(lesions), ["biopsy", "mri"], cluster="patient", group="site")
    rows, (axes,) = result.estimates.query("statistic == 'kappa'"), forest_figure(result).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["biopsy vs mri", "north", "south"]
    for lines, suffix in zip(axes.collections, ("", "_naive"), strict=True):
        drawn = np.array(lines.get_segments())[:, :, 0]
        assert drawn == pytest.approx(rows[[f"lower{suffix}", f"upper{suffix}"]].to_numpy())


@pytest.mark.parametrize("design", [(), ("--cluster", "patient", "--by-cluster"), ("--stratum", "site")])
def test_text_shows_every_section(lesions, design):
    options = ("--raters", "biopsy", "mri", "ultrasound", "--order", "no", "yes", "--group", "site")
    text = run(lesions, *options, "--bootstrap", 50, *design).stdout
    for part in (
        "4 rows dropped",
        "Fleiss' kappa",
        "quadratic",
        "Bootstrap CI",
        "Hotelling",
        "(north) - (south)",
    ):
        assert part in text
    assert ("Durkalski" in text) == ("P40" in text) == ("--cluster" in design)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--raters biopsy mri {}", "FILE first"),
        ("{} --raters", "one or more values"),
        ("{}", "--raters A B"),
        ("{} --raters biopsy mri --plot kappa.doc", "png"),
        ("{} --raters biopsy mri --encoding klingon", "not an encoding"),
    ],
)
def test_wrong_usage_names_the_cure(lesions, arguments, message):
    assert message in run(*(word.format(lesions) for word in arguments.split()), status=2).stderr


def test_the_manual_runs(root, tmp_path, monkeypatch, capsys):
    page = (root / "docs" / "agree.md").read_text()
    monkeypatch.chdir(root)
    commands = re.findall(r"^kappa agree (.*)", page, re.M)
    assert commands
    for command in commands:
        words = [tmp_path / word if word.endswith(".png") else word for word in shlex.split(command)]
        assert "kappa" in run(*words).stdout
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
    assert "estimate" in capsys.readouterr().out
