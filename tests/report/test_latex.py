import re
import shutil
import subprocess

import pytest

import kappa_cli

DOCUMENT = r"\documentclass{article}\begin{document}\input{table1}\typeout{TABLES=\thetable}\end{document}"


def compiled(folder):
    (folder / "paper.tex").write_text(DOCUMENT)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="there is no pdflatex on PATH")
def test_both_methods_at_two_intervals_compile_and_fit_the_page(hostile, fitted, tmp_path):
    fitted(["ref", "a_b & <c>", "Zoë 観察者 [1]*"], out=tmp_path / "plain")
    for run, blocks in ((hostile, 4), (tmp_path / "plain", 1)):
        source = shutil.copy(run / "table1.tex", tmp_path / "table1.tex").read_text("utf-8")
        assert source.count(r"\multicolumn{4}{c}") == blocks
        log = compiled(tmp_path)
        assert "TABLES=1" in log
        assert "Overfull" not in log
        assert "too large" not in log
    assert r"A\_B \& \textless{}C\textgreater{}" in source


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="there is no pdflatex on PATH")
def test_the_other_tables_compile_and_fit_the_page(hostile_page, crowded, tmp_path):
    stages = [f"stage {number}%" for number in range(20)] * 200
    sources = [path.read_text("utf-8") + r"\clearpage" for path in hostile_page.parent.glob("tables/*.tex")]
    sources.append(kappa_cli.agree(stages, stages[:3000] + stages[:1000][::-1]).to_text("latex"))
    sources.append(long := crowded.table("latex"))
    assert long.count("\\begin{table}") > 1
    assert long.count("$\\beta_") == crowded.posterior["parameter"].str.startswith("beta").sum()
    (tmp_path / "table1.tex").write_text("\n".join(sources), "utf-8")
    assert not re.findall(".*(?:Overfull|too large).*", compiled(tmp_path))
