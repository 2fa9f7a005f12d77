import csv
import re
import shutil
from xml.etree import ElementTree

import docx
import pytest

from kappa_cli.pipeline.report import gather
from kappa_cli.present.csv import restored_text
from kappa_cli.present.report.plates import Plate
from kappa_cli.present.words import estimate
from kappa_cli.store.run_folder import load_run

FIGURES = (
    "ratings",
    "observed",
    "posterior",
    "correlation",
    "subjects",
    "fit-check",
    "lag",
    "sensitivity",
    "bland-altman",
    "events",
)


@pytest.fixture
def undrawn(monkeypatch):
    """Each figure's file holds its title, for tests that do not look at figures."""
    monkeypatch.setattr(Plate, "files", lambda plate: {plate.path("svg"): plate.title.encode()})


def test_each_figure_comes_in_three_formats(hostile_page):
    figures = hostile_page.parent / "figures"
    assert len(list(figures.iterdir())) == 3 * len(FIGURES)
    for name in FIGURES:
        assert (figures / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (figures / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(figures / f"{name}.svg").getroot().tag.endswith("svg")


def test_subjects_and_analysis_can_be_chosen(hostile, report, tmp_path, undrawn):
    report(hostile, "--out", tmp_path, "--subject", "../up", "--subject", "NA", "--analysis", "published-60s")
    assert (tmp_path / "figures/ratings-2.svg").read_text() == "The ratings of subject NA"
    assert "published method, 60 seconds</p>" in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "figures/mine.svg").write_text("mine")
    report(hostile, "--out", tmp_path)
    assert "robust method, 30 seconds</p>" in (tmp_path / "report.html").read_text("utf-8")
    assert not (tmp_path / "figures/ratings-2.svg").exists()
    assert (tmp_path / "figures/mine.svg").read_text() == "mine"


def test_an_edited_page_is_kept(hostile, report, tmp_path, undrawn):
    report(hostile, "--out", tmp_path)
    (tmp_path / "report.html").write_text("edited")
    assert "report.html was not written by kappa" in report(hostile, "--out", tmp_path, status=2).stderr
    assert (tmp_path / "report.html").read_text() == "edited"


def test_mistakes_are_named(hostile, fitted, report, tmp_path):
    assert "holds no finished run" in report(tmp_path / "absent", status=2).stderr
    assert "no subject 'nobody'" in report(hostile, "--subject", "nobody", status=2).stderr
    assert "Choose from published-30s" in report(hostile, "--analysis", "fast", status=2).stderr
    assert "after --compare" in report(hostile, hostile, status=2).stderr
    fitted(out=tmp_path)
    assert "other data" in report(hostile, "--compare", tmp_path, status=2).stderr


def test_a_batch_is_compared_within_each_data_set(fitted, report, tmp_path, undrawn):
    for name, study in {"a": {}, "b": {"model": {"knots": 3}}, "c": {"subjects": 5}}.items():
        fitted(out=tmp_path / name, **study)
    assert report(tmp_path).stdout.split() == [str(tmp_path / name / "report.html") for name in "abc"]
    assert [(tmp_path / name / "figures/sensitivity.svg").exists() for name in "abc"] == [True, True, False]
    fitted(out=tmp_path / "a", subjects=4)
    assert not (tmp_path / "a/report.html").exists()
    assert not list(tmp_path.glob("a/tables/*"))


def test_a_report_is_not_left_in_a_newer_run(fitted, report, tmp_path, monkeypatch):
    def refit(*_):
        fitted(out=tmp_path, subjects=4)
        return {"report.html": "stale"}

    fitted(out=tmp_path)
    monkeypatch.setattr("kappa_cli.pipeline.report.report_files", refit)
    assert "fitted again" in report(tmp_path, status=2).stderr
    assert not (tmp_path / "report.html").exists()


def test_a_moved_run_gives_the_same_page_on_one_core(hostile_page, report, tmp_path, monkeypatch):
    monkeypatch.setattr("kappa_cli.present.report.plates.FORMATS", ["svg"])  # all that the page holds
    moved = shutil.copytree(hostile_page.parent, tmp_path / "moved")
    (moved / "report.html").unlink()
    report(moved)
    assert (moved / "report.html").read_bytes() == hostile_page.read_bytes()


def test_every_table_comes_as_csv_latex_and_word(hostile_page, hostile_names):
    tables = hostile_page.parent / "tables"
    named = set(re.findall(r"tables/([\w-]+)\.tex", hostile_page.read_text("utf-8")))
    assert (
        {path.stem for path in tables.glob("*.csv")} == {path.stem for path in tables.glob("*.tex")} == named
    )
    in_word = docx.Document(tables / "tables.docx").tables
    assert len(in_word) == len(named) + 4
    cells = [[cell.text.replace("\xa0", " ") for cell in row.cells] for row in in_word[0].rows]
    in_csv = csv.reader((tables / "kappa-1.csv").read_text("utf-8").splitlines())
    assert cells == [list(map(restored_text, row)) for row in in_csv]
    assert cells[1][0] == " vs ".join(hostile_names[:2])


def test_a_run_of_format_1_gets_every_section(root, report, tmp_path, undrawn):
    report(shutil.copytree(root / "tests/reference/run-format-1", tmp_path / "run"))
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert {"ratings", "confusion", "totals", "events"} <= set(re.findall(r'class="fold" id="(\w+)"', page))
    assert "a second fit without subject effects" in page
    # Its stored interval is narrower than the one that `kappa agree` now gives, and the page has both.
    classical = estimate(gather(load_run(tmp_path / "run")).classical("").iloc[0])
    assert f"kappa over all epochs is {classical} for A vs B" in page
    assert "for A vs B is 0.86 (0.57 to 0.95) and the table" in page
