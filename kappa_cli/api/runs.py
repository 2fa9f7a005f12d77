"""Fitting a study, and reporting the fit."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import xarray

from kappa_cli.api.studies import StudyLike, given_study
from kappa_cli.cores import usable_cores
from kappa_cli.errors import InputError
from kappa_cli.pipeline.fit import fit_prepared, prepare_text
from kappa_cli.pipeline.report import Choices, choose_analysis, gather, write_report, write_reports
from kappa_cli.present.figures.style import Figure, displayable
from kappa_cli.present.report.page import summary_fragment
from kappa_cli.present.report.plates import plates
from kappa_cli.present.shown import Shown
from kappa_cli.present.tables.formats import TableFormat, table_text
from kappa_cli.present.text.findings import run_text
from kappa_cli.results import run as results
from kappa_cli.store import run_folder
from kappa_cli.store.netcdf import groups_of


class Run(Shown, results.Run):
    """What `kappa fit` finds."""

    def table(self, format: TableFormat = "text") -> str:
        """Table 1, as `kappa table` prints it."""
        return table_text([self], format)

    def figure(
        self, name: str = "posterior", *, analysis: str | None = None, subject: str | None = None
    ) -> Figure:
        """One of the report's figures, by the name of its file."""
        material = gather(self, Choices(() if subject is None else (str(subject),), analysis))
        found = {plate.name: plate for plate in plates(material)}
        if name not in found:
            raise InputError(f"this run has no figure '{name}'.", cure=f"Choose from: {', '.join(found)}.")
        return displayable(found[name].figure())

    def to_arviz(self, analysis: str | None = None) -> xarray.DataTree:
        """One analysis's labelled draws, in the form that ArviZ takes."""
        groups = groups_of(choose_analysis(self, analysis))
        return xarray.DataTree.from_dict({title: xarray.Dataset(group) for title, group in groups.items()})

    def __repr__(self) -> str:
        return run_text(self)

    def _repr_html_(self) -> str:
        return summary_fragment(gather(self))


def fit(
    study: StudyLike,
    frame: pd.DataFrame | None = None,
    *,
    overrides: Sequence[str] = (),
    out: str | Path | None = None,
    cores: int | None = None,
    progress: bool = True,
) -> Run:
    """Fit a study, as `kappa fit` does. Check `Run.converged` before using the result.

    Args:
        study: A study file, a mapping with the same keys, or a `Study`.
        frame: The ratings, in place of `data.file`.
        overrides: Settings such as "sampler.seed=2", as `--set` takes them.
        out: A run folder to write.
        cores: The most cores to use; all by default.
        progress: Whether to show progress when standard error is a terminal.

    Raises:
        InputError: The study or its data are wrong; the message says how.
        EngineError: The sampler or its toolchain failed.
    """
    given = given_study(study, frame, overrides)
    prepared = prepare_text(given.text, given.path, given.overrides, given.frame)
    if out is not None:
        run_folder.refuse_occupied(Path(out), prepared.analysis_names)
    run = fit_prepared(prepared, cores or usable_cores(), progress)
    if out is not None:
        run_folder.write_run(run, Path(out))
    return Run.of(run)


def load_run(folder: str | Path) -> Run:
    """Read a folder that `kappa fit` wrote."""
    return Run.of(run_folder.load_run(folder))


def report(
    run: Run | str | Path,
    out: str | Path | None = None,
    *,
    subjects: Sequence[str] = (),
    analysis: str | None = None,
    compare: Sequence[str | Path] = (),
    cores: int | None = 1,
) -> list[Path]:
    """Write the report of a run, a run folder or a folder of runs, and give the pages' paths.

    With more `cores`, or None for all, a script needs `if __name__ == "__main__"`, as workers import it.
    """
    named = (subjects,) if isinstance(subjects, str) else tuple(map(str, subjects))
    choices = Choices(named, analysis, cores)
    others = list(map(Path, compare))
    if isinstance(run, str | Path):
        return list(write_reports(Path(run), others, choices, None if out is None else Path(out)))
    if out is None:
        raise InputError("a run in memory has no folder of its own.", cure="Name one: report(run, 'folder').")
    return [write_report(run, Path(out), others, choices)]
