"""What a new user does: init, fill in the CHOOSE lines and no others, then inspect and agree."""

import io
import re

import pandas as pd

from tests.commands import run

OPEN = re.compile(r"^([ -]*)(\w+): +# CHOOSE.*?(?:For example: (.*))?$", re.MULTILINE)


def start(folder, *files, **answers):
    """The study, with each choice answered or else its first example taken; and the keys that were open."""
    study = folder / "study.yaml"
    run("init", *files or [folder], "--out", study)
    text = study.read_text("utf-8")

    def fill(match):
        return f"{match[1]}{match[2]}: {answers.get(match[2]) or match[3].split(' | ')[0]}"

    study.write_text(OPEN.sub(fill, text), "utf-8")
    return study, {name for _, name, _ in OPEN.findall(text)}


def kappas(study):
    """By pair and category."""
    run("inspect", study)
    text = run("agree", study, "--format", "csv").stdout
    table = pd.read_csv(io.StringIO(text), dtype={"category": "str"}).fillna({"category": ""})
    return table[table.statistic == "kappa"].set_index(["raters", "category"]).estimate.to_dict()
