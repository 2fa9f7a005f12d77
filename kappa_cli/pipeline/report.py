"""`kappa report`: from a stored run to report.html and its figures, with no refitting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import pandas as pd

from kappa_cli.bayes.summaries.analysis import Analysis
from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.pipeline.workers.executor import Workers, begun
from kappa_cli.present.report.material import Material, Variant
from kappa_cli.present.report.page import PAGE, report_page, table_files
from kappa_cli.present.report.plates import Plate, plates
from kappa_cli.present.report.tables import sections
from kappa_cli.read.files import natural_order
from kappa_cli.results.run import Run
from kappa_cli.store.own_files import own_files
from kappa_cli.store.run_folder import RECORD, load_run, report_parts


@dataclass(frozen=True)
class Choices:
    subjects: Sequence[str] = ()
    """Whose ratings get a figure. Default: a recording of middling agreement."""
    analysis: str | None = None
    """The one to describe, by its folder's name. Default: the first, robust before published."""
    cores: int | None = 1
    """The most to draw on. None for all."""


DEFAULTS = Choices()
PLATES_A_PROCESS = 3
"""Fewer take less time to draw than a process does to start."""


@dataclass(frozen=True)
class _Compared:
    """What is kept of another run, since a grid may have hundreds."""

    folder: Path
    data: tuple[str, tuple[str, ...]]
    variants: tuple[Variant, ...]


def write_reports(
    folder: Path, compare: Sequence[Path] = (), choices: Choices = DEFAULTS, out: Path | None = None
) -> Iterator[Path]:
    """Yield each page when it is written. A batch folder gets one for each run, compared with its fellows."""
    batch = [] if (folder / RECORD).exists() else [path.parent for path in folder.glob(f"*/{RECORD}")]
    batch.sort(key=lambda path: natural_order(path.name))
    named, fellows = ([_compared(path) for path in paths] for paths in (compare, batch))
    for path in batch or [folder]:
        stamp = _stamp(path)
        run = load_run(path)
        others = _variants(run, named) | _variants(run, [one for one in fellows if one.data == _data(run)])
        others.pop(path.resolve(), None)
        contents = report_files(gather(run, choices, list(chain(*others.values()))), choices.cores)
        target = path if out is None else out / path.name if batch else out
        with own_files(target) as files:
            if _stamp(path) != stamp:
                raise InputError(f"{path} was fitted again while its report was being made. Run this again.")
            files.replace_together(contents, report_parts(target))
        yield target / PAGE


def write_report(run: Run, out: Path, compare: Sequence[Path] = (), choices: Choices = DEFAULTS) -> Path:
    """Of a run in memory."""
    others = _variants(run, list(map(_compared, compare)))
    contents = report_files(gather(run, choices, list(chain(*others.values()))), choices.cores)
    with own_files(out) as files:
        files.replace_together(contents, report_parts(out))
    return out / PAGE


def report_files(material: Material, cores: int | None) -> dict[str, str | bytes]:
    """By name, with the page last."""
    figures = plates(material)
    others = min(Workers(cores).processes - 1, len(figures) // PLATES_A_PROCESS)
    with begun(Plate.files, figures, others) as finish:
        tables = sections(material)
        written = table_files(material, tables)
        drawn = {name: content for files in finish() for name, content in files.items()}
    return {**drawn, **written, PAGE: report_page(material, tables, figures, drawn)}


def gather(run: Run, choices: Choices = DEFAULTS, others: Sequence[Variant] = ()) -> Material:
    return Material(
        run, choose_analysis(run, choices.analysis), _recordings(run, choices.subjects), tuple(others)
    )


def choose_analysis(run: Run, name: str | None) -> Analysis:
    by_name = {analysis.name: analysis for analysis in run.analyses}
    if name is None:
        return min(
            run.analyses, key=lambda analysis: (not analysis.details.dispersion, bool(analysis.category))
        )
    if name not in by_name:
        raise InputError(
            f"the run has no '{name}'.", key="--analysis", cure=f"Choose from {', '.join(by_name)}."
        )
    return by_name[name]


def _recordings(run: Run, subjects: Sequence[str]) -> tuple[int, ...]:
    """All of these subjects'. By default, of those that most pairs rated, the one with the median kappa."""
    if not run.packed:
        if subjects:
            raise InputError("ready-made counts have no ratings to draw.", key="--subject")
        return ()
    rows = pd.DataFrame(map(vars, run.inspection.subjects)).astype({"kappa": float})
    rated = rows.groupby(["subject", "recording"], sort=False)["kappa"].agg(["count", "mean"])
    known = list(rows["subject"].unique())
    for subject in subjects:
        if subject not in known:
            raise InputError(
                f"the run has no subject '{subject}'.", key="--subject", cure=did_you_mean(subject, known)
            )
    fullest = rated[rated["count"] == rated["count"].max()].sort_values("mean", kind="stable").index
    chosen = [one for subject in dict.fromkeys(subjects) for one in rated.index if one[0] == subject]
    return tuple(map(run.packed.labels.recordings.index, chosen or [fullest[(len(fullest) - 1) // 2]]))


def _variants(run: Run, others: Sequence[_Compared]) -> dict[Path, tuple[Variant, ...]]:
    for other in others:
        if other.data != _data(run):
            raise InputError(
                f"{other.folder} was fitted to other data or other pairs than {run.name}, so it says "
                "nothing about sensitivity.",
                cure="Leave it out, or set the two side by side with `kappa table`.",
            )
    return {other.folder.resolve(): other.variants for other in others}


def _compared(folder: Path) -> _Compared:
    run = replace(load_run(folder), name=folder.resolve().name)
    return _Compared(folder, _data(run), tuple(Variant.of(run, analysis) for analysis in run.analyses))


def _data(run: Run) -> tuple[str, tuple[str, ...]]:
    return run.record.data_hash, run.analyses[0].counts.pair_names


def _stamp(folder: Path) -> bytes | None:
    return (folder / RECORD).read_bytes() if (folder / RECORD).is_file() else None
