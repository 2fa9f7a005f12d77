"""Agreement without a model: on epochs, on events and on totals."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeGuard

import pandas as pd
from numpy.typing import ArrayLike

from kappa_cli.api.studies import Study, StudyLike, given_study
from kappa_cli.classical.variance import IntervalMethod
from kappa_cli.errors import InputError
from kappa_cli.pipeline.agree import agree_study, agree_table
from kappa_cli.pipeline.given import Labels, table_of_labels
from kappa_cli.pipeline.reliability import RatedStudy
from kappa_cli.present.shown import Agreement, EventAgreement, TotalAgreement

Names = Iterable[object] | str | int


def agree(
    frame: StudyLike | Labels | ArrayLike,
    raters: Sequence[str] | ArrayLike = (),
    *,
    cluster: str | ArrayLike | None = None,
    group: str | ArrayLike | None = None,
    weight: str | ArrayLike | None = None,
    stratum: str | ArrayLike | None = None,
    frequency: str | ArrayLike | None = None,
    id_case: Literal["keep", "ignore"] | None = None,
    item: Names = (),
    rater_column: str | None = None,
    rating: str | None = None,
    panels: Sequence[Sequence[str]] = (),
    reference: str | None = None,
    positive: Names = (),
    negative: Names = (),
    order: Names = (),
    categories: Names = (),
    missing: Names = (),
    by_cluster: bool = False,
    level: float = 0.95,
    interval: IntervalMethod = "bounded",
    bootstrap: int = 0,
    seed: int = 1,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    overrides: Sequence[str] = (),
) -> Agreement:
    """Classical and clustered agreement, as `kappa agree` gives it.

    Args:
        frame: A table with a row for each item, as a frame, an array, a mapping of columns or a file; a
            study; or one rater's labels. From `cluster` to `frequency`, an array can stand for a column.
        raters: The columns or observers to compare, or else the other rater's labels.
        cluster: The column of subjects or other clusters. Without it, items count as independent.
        group: A column within whose values everything is estimated again, and then compared.
        weight: The column of a survey's sampling weights.
        stratum: The column of a survey's strata.
        frequency: The column that says how many items each row stands for.
        id_case: "keep" or "ignore" it where two clusters, groups or strata differ only in letter case.
        item: In a long frame, with a row for each rating: the columns that tell the items apart.
        rater_column: In a long frame, the column that holds the names in `raters`.
        rating: In a long frame, the column of ratings.
        panels: In place of `raters`, the pairs or larger sets of raters to analyse and compare.
        reference: The rater to take as true, for sensitivity, specificity, PPV and NPV.
        positive: The positive labels, if they are not 1, yes or true.
        negative: With `positive`, merges all labels into these two categories.
        order: All categories from low to high, for the weighted coefficients.
        categories: All categories of a scale that has no order, where some look like slips or missing codes.
        missing: Labels that mean no rating, besides empty cells, None and NaN.
        by_cluster: Whether to estimate within each cluster too.
        level: The confidence level.
        interval: "bounded" stays in the coefficient's range and uses t for clusters; "normal" is ± z SE.
        bootstrap: How many resamples of the clusters to add intervals from.
        seed: The seed of the bootstrap.
        sheet: Of a file: the sheet of a workbook.
        encoding: Of a file: its text encoding, if it is an unusual one.
        decimal: Of a file: its decimal mark.
        overrides: Of a study: settings as `--set` takes them.

    Raises:
        InputError: If an argument or a value in the frame cannot be used.
    """
    options: dict[str, Any] = dict(locals())  # the arguments, since nothing else is defined yet
    names = options.pop("raters")
    del options["frame"]
    if _is_study(frame):
        study = given_study(frame, None, options.pop("overrides"))
        return Agreement.of(agree_study(study._settings, study.frame, raters=names, **options))
    if options.pop("overrides"):
        raise InputError("--set is for a study file.", cure="Describe a table with the other options.")
    if isinstance(frame, str | Path):
        return Agreement.of(agree_table(Path(frame), names, **options))
    table, names, options = table_of_labels(frame, names, options)
    return Agreement.of(agree_table(table, names, **options))


def _is_study(given: object) -> TypeGuard[StudyLike]:
    if isinstance(given, str | Path):
        return Path(given).suffix.lower() in (".yaml", ".yml")
    return isinstance(given, Study) or (isinstance(given, Mapping) and isinstance(given.get("data"), Mapping))


def agree_events(
    study: StudyLike, frame: pd.DataFrame | None = None, *, overrides: Sequence[str] = (), level: float = 0.95
) -> EventAgreement:
    """Agreement on events, as `kappa events` gives it."""
    return EventAgreement.of(RatedStudy.of(given_study(study, frame, overrides)._data).events(level))


def agree_totals(
    study: StudyLike, frame: pd.DataFrame | None = None, *, overrides: Sequence[str] = (), level: float = 0.95
) -> TotalAgreement:
    """Agreement on each recording's totals, as `kappa totals` gives it."""
    return TotalAgreement.of(RatedStudy.of(given_study(study, frame, overrides)._data).totals(level))
