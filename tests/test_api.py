"""A notebook gets what the commands give."""

import gc
import inspect
import io
import re

import arviz
import docx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import kappa_cli
from kappa_cli.cli.agree import command as agree_command
from tests.commands import run

CALLS = {"agree": kappa_cli.agree, "events": kappa_cli.agree_events, "totals": kappa_cli.agree_totals}


@pytest.fixture
def study(root):
    return root / "examples/boris/study.yaml"


@pytest.mark.parametrize("command", CALLS)
def test_a_result_shows_itself_as_its_command_does(command, study, tmp_path):
    result = CALLS[command](kappa_cli.read_study(study))
    text, latex = repr(result), result.to_text("latex")
    assert text == run(command, study).stdout
    assert latex == run(command, study, "--format", "latex").stdout
    assert result.figure()._repr_png_().startswith(b"\x89PNG")
    assert run(command, study, "--out", tmp_path / "tables.docx").stdout == ""
    for word in (tmp_path / "tables.docx", io.BytesIO(result.to_docx())):
        tables = docx.Document(word).tables
        assert len(tables) == latex.count("\\caption") - latex.count("(continued)")
        assert len(tables) == result._repr_html_().count("<table")
        plain = str.maketrans("−–\xa0", "-- ")
        assert all(cell.text.translate(plain) in text for cell in tables[0].rows[1].cells[1:])
    assert ".docx" in run(command, study, "--out", tmp_path / "tables.doc", status=2).stderr


def test_an_inspection_is_its_commands(study):
    assert repr(kappa_cli.inspect(study)) == run("inspect", study).stdout


def test_agree_names_every_option_of_its_command():
    of_output = {"file", "output_format", "out", "plot", "matrix"}
    options = {option.name for option in agree_command.params} - of_output
    assert options == set(inspect.signature(kappa_cli.agree).parameters) - {"frame"}


def test_arrays_of_labels_are_matched_by_position():
    rng = np.random.default_rng(1)
    first, second = (pd.Series(rng.choice(["W", "N", "R"], 90), rng.permutation(90)) for _ in range(2))
    person, night = np.arange(90) // 30, np.arange(90) // 15 % 2
    labels = {"psg": first, "watch": second}
    study = kappa_cli.read_labels(labels, "30s", subject=person, recording=night, categories=["W", "N", "R"])
    results = kappa_cli.agree(first, second, cluster=person), kappa_cli.agree(labels), kappa_cli.agree(study)
    for result in results:
        assert result.get("kappa")["estimate"] == pytest.approx(cohen_kappa_score(first, second))
    assert results[0].get("kappa")["se"] == pytest.approx(results[2].get("kappa")["se"])
    bias = kappa_cli.agree_totals(study).get("bias", "duration", "R")["estimate"]
    assert bias == pytest.approx(30 * ((second == "R").sum() - (first == "R").sum()) / 6)
    assert len(kappa_cli.inspect(study).recordings) == 6
    assert study.bouts().eval("end_s - start_s").sum() == 2 * 90 * 30
    with pytest.raises(kappa_cli.InputError, match="one length"):
        kappa_cli.agree(first, second[1:])


def test_labels_are_taken_as_numpy_and_pandas_hold_them():
    first, second, person = (
        np.array([0, 0, 1, 1, 2, 2] * 2),
        np.array([0, 1, 1, 1, 2, 0] * 2),
        np.arange(12) // 4,
    )
    frame = pd.DataFrame({"psg": first, "watch": second}, index=np.arange(12)[::-1])
    study = kappa_cli.read_labels(
        frame.assign(person=person), pd.Timedelta("30s"), subject="person", categories=np.unique(first)
    )
    expected = kappa_cli.agree(study).get("kappa")
    assert expected["estimate"] == pytest.approx(cohen_kappa_score(first, second))
    for table in (frame, frame.to_numpy()):
        found = kappa_cli.agree(table, cluster=person).get("kappa")
        assert [*found[["estimate", "se"]]] == pytest.approx([*expected[["estimate", "se"]]])
    counted = kappa_cli.agree([0, 0, 1, 1], [0, 1, 0, 1], frequency=[20, 5, 10, 15])
    assert counted.get("kappa")["estimate"] == pytest.approx(0.4)
    assert kappa_cli.agree_events(kappa_cli.read_labels(frame == 1, 30)).get("matched")["estimate"] == 2
    with pytest.raises(kappa_cli.InputError, match=r"categories=\[0, 1, 2\]"):
        kappa_cli.read_labels(frame, "30s")
    with pytest.raises(kappa_cli.InputError, match="name the columns"):
        kappa_cli.agree(frame.assign(person=person))


def test_a_run_gives_its_table_its_labelled_draws_and_its_report(study, tmp_path, monkeypatch):
    monkeypatch.setattr("kappa_cli.pipeline.report.plates", lambda material: [])
    fitted = kappa_cli.fit(study, overrides=["sampler.engine=laplace"], out=tmp_path / "run")
    assert fitted.table("latex") == (tmp_path / "run/table1.tex").read_text("utf-8")
    assert "On groom, kappa" in fitted._repr_html_()
    summary = arviz.summary(fitted.to_arviz(), "beta", kind="stats", round_to="none")
    rows = fitted.posterior.query("parameter.str.startswith('beta')")
    assert list(summary.index) == [f"beta[{term}]" for term in rows["term"]]
    assert list(summary["mean"]) == pytest.approx(list(rows["mean"]))
    assert kappa_cli.report(fitted, tmp_path / "apart") == [tmp_path / "apart/report.html"]
    assert kappa_cli.report(tmp_path / "run") == [tmp_path / "run/report.html"]
    with pytest.raises(kappa_cli.InputError, match="Choose from: posterior"):
        fitted.figure("hypnogram")


def test_a_plan_has_its_table_and_figure(root, tmp_path):
    scenario = root / "configs/scenarios/bouts.yaml"
    plan = kappa_cli.plan(scenario, tmp_path, subjects=[4, 5], durations=["10min"], overrides=["data_sets=2"])
    assert set(plan.table["subjects"]) == {4, 5}
    assert plan.figure().axes


def test_the_manual_names_every_public_name_and_its_arrays_example_runs(root, capsys):
    page = (root / "docs/python.md").read_text("utf-8")
    assert [
        name for name in kappa_cli.__all__ if f"`{name}" not in page or not getattr(kappa_cli, name)
    ] == []
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert list(map(float, capsys.readouterr().out.split())) == pytest.approx([0.625, 15])


def test_a_fit_leaves_nothing_for_the_collector_which_long_batches_seldom_run(root):
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        kappa_cli.fit(
            root / "configs/cam.yaml", overrides=["sampler.engine=laplace", "model={}", "interval=5min"]
        )
        gc.collect()
        left = {type(one) for one in gc.garbage if str(type(one).__module__).startswith("kappa_cli")}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not left
