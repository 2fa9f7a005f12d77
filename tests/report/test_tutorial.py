import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.commands import run

pytestmark = pytest.mark.slow


def expanded(word):
    return sorted(Path().glob(word)) if "*" in word else [word]


@pytest.fixture
def follow(root, tmp_path, monkeypatch):
    """Shell blocks are run, YAML blocks become study.yaml, and text blocks must be in the output."""
    (tmp_path / ".venv").symlink_to(sys.prefix)
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kappa_cli.pipeline.workers.executor.usable_cores", lambda: 1)

    def shell(block):
        """Blocks of kappa's own commands run in this process, which saves starting it for each."""
        commands = [shlex.split(line) for line in block.splitlines()]
        if all(words[0] == "kappa" for words in commands):
            return "".join(
                run(*(one for word in words[1:] for one in expanded(word))).stdout for words in commands
            )
        printed = subprocess.run(
            ["sh", "-ec", block + "pwd"], capture_output=True, encoding="utf-8", check=True
        )
        monkeypatch.chdir(printed.stdout.splitlines()[-1])
        return printed.stdout

    def followed(name):
        tutorial = (root / f"docs/tutorial-{name}.md").read_text("utf-8")
        blocks, printed, study = (
            re.findall(r"```(\w+)\n(.*?)```", tutorial, re.DOTALL),
            "",
            Path("study.yaml"),
        )
        for position, (kind, text) in enumerate(blocks):
            if kind == "sh":
                printed += shell(text)
            elif kind == "text":
                assert text.strip() in printed
            else:
                if "kappa init" in blocks[position - 1][1]:
                    assert yaml.safe_load(study.read_text("utf-8")) == yaml.safe_load(text)
                study.write_text(text, "utf-8")
        assert {Path(file).is_file() for file in re.findall(r"`(fit/[\w/]+\.\w+)`", tutorial)} == {True}
        return Path.cwd(), " ".join(printed.split()), Path("fit/report.html").read_text("utf-8")

    return followed


def test_a_wearable_against_video(follow):
    _, printed, page = follow("wearable")
    assert "from 0.78 to 0.89" in printed
    assert re.search(r"On sitting, kappa over all epochs is 0\.(8[7-9]|9[0-2])", page)
    for expected in ("kappa falls", "-6 s for Sensor", "figure-chains", "figure-sensitivity", "parameters {"):
        assert expected in page


def test_a_sleep_tracker_over_several_nights(follow):
    folder, _, page = follow("sleep")
    assert (folder / "totals.docx").read_bytes().startswith(b"PK")
    for expected in ("On Wake, Light, Deep and REM, kappa", "48 recordings", "Total sleep time", "within it"):
        assert expected in page


def test_several_coders_with_an_ethogram(follow):
    folder, _, page = follow("coders")
    assert "groom" in (folder / "disagreements.csv").read_text("utf-8")
    for expected in (
        "Fleiss&#39; kappa of all 4 coders",
        "D stands out",
        "ran from 0 to 5min",
        "counted as “other”",
        "figure-coders",
    ):
        assert expected in page
