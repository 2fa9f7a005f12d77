"""Reading and inspecting a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from kappa_cli.errors import InputError
from kappa_cli.inspection import result as inspected
from kappa_cli.pipeline.given import UNNAMED, Labels, settings_text, study_of_labels
from kappa_cli.pipeline.inspect import inspect_data
from kappa_cli.pipeline.load import StudyData, load_study_data
from kappa_cli.pipeline.reliability import RatedStudy
from kappa_cli.present.shown import Shown
from kappa_cli.present.text.inspection import inspection_text
from kappa_cli.present.words import counted, listed
from kappa_cli.ratings.runs import category_runs
from kappa_cli.study import study as settings
from kappa_cli.study.document import parse_document, read_source


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """A study and its data, from `read_study` or `read_labels`. It can stand wherever a study file can."""

    text: str
    path: Path
    overrides: tuple[str, ...]
    frame: pd.DataFrame | None

    @cached_property
    def _settings(self) -> settings.Study:
        return parse_document(self.text, self.path, settings.Study, self.overrides)

    @cached_property
    def _data(self) -> StudyData:
        return load_study_data(self._settings, self.frame, counted=False)

    def bouts(self) -> pd.DataFrame:
        """The aligned ratings, with a row for each observer's run of one category."""
        return category_runs(RatedStudy.of(self._data).ratings)

    def disagreements(self) -> pd.DataFrame:
        """What `kappa events --list` writes."""
        return RatedStudy.of(self._data).disagreements()

    def __repr__(self) -> str:
        data = self._data
        recordings = counted(len((data.ratings or data.counts[0]).recordings), "recording")
        return (
            f"<Study of {listed(data.scale.categories)} in {recordings}, by {listed(data.study.observers)}>"
        )


class Inspection(Shown, inspected.Inspection):
    """What `kappa inspect` finds."""

    @property
    def recordings(self) -> pd.DataFrame:
        """Each pair's agreement in each recording."""
        return pd.DataFrame(map(vars, self.subjects))

    def __repr__(self) -> str:
        return inspection_text(self)


StudyLike = str | Path | Mapping[str, Any] | Study


def given_study(study: StudyLike, frame: pd.DataFrame | None, overrides: Sequence[str]) -> Study:
    overrides = (overrides,) if isinstance(overrides, str) else tuple(overrides)
    if isinstance(study, Study):
        if frame is None and not overrides:
            return study
        frame = study.frame if frame is None else frame
        return replace(study, overrides=study.overrides + overrides, frame=frame)
    if isinstance(study, Mapping):
        return Study(settings_text(study), UNNAMED, overrides, frame)
    if not isinstance(study, str | Path):
        cure = "Give a study file or a mapping first, or pass labels through read_labels()."
        raise InputError(f"a {type(study).__name__} is not a study.", cure=cure)
    return Study(read_source(Path(study)), Path(study), overrides, frame)


def read_study(
    study: StudyLike, frame: pd.DataFrame | None = None, *, overrides: Sequence[str] = ()
) -> Study:
    """Read a study's data. The arguments are those of `fit`."""
    given = given_study(study, frame, overrides)
    given._data  # noqa: B018 (so that a fault shows here, and not at the first use)
    return given


def read_labels(
    labels: Labels,
    epoch: str | float | timedelta,
    *,
    subject: str | ArrayLike | None = None,
    recording: str | ArrayLike | None = None,
    overrides: Sequence[str] = (),
    **data: Any,
) -> Study:
    """A study of each observer's labels, one for each epoch in order. The first observer is the reference.

    Args:
        labels: Arrays by observer, or a frame with a column for each.
        epoch: The length of an epoch, such as "30s".
        subject: Each epoch's subject, or the column that holds it. By default there is one.
        recording: Likewise its recording, where a subject has several.
        overrides: Other settings as `--set` takes them, such as "pairs=all".
        **data: Keys of a study file's `data`: `categories`, or `positive` and `negative`, and so on.
    """
    ids = {"subject": subject, "recording": recording}
    return read_study(*study_of_labels(labels, epoch, ids, data), overrides=overrides)


def inspect(
    study: StudyLike, frame: pd.DataFrame | None = None, *, overrides: Sequence[str] = ()
) -> Inspection:
    """Account for every row and check the clocks, as `kappa inspect` does."""
    given = given_study(study, frame, overrides)
    data = load_study_data(given._settings, given.frame)  # counted, since some checks are of the intervals
    return Inspection.of(inspect_data(data.study, data))
