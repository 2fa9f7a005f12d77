"""Classical and cluster-adjusted agreement, for a data frame, a file or a study."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from kappa_cli.classical.analysis import analyse
from kappa_cli.classical.of_study import agree_counts, agree_ratings, with_all_coders, within_breaks
from kappa_cli.classical.result import Agreement
from kappa_cli.classical.sample import Panel, Plan, choose_panels, member, members
from kappa_cli.classical.samples.from_table import DesignColumns, sample_from_table
from kappa_cli.classical.samples.labels import Declared
from kappa_cli.classical.samples.long import LongColumns, read_items
from kappa_cli.errors import InputError
from kappa_cli.pipeline.inspect import inspect_data
from kappa_cli.pipeline.load import load_study_data
from kappa_cli.read.tables.table import read_table
from kappa_cli.study.layout import Layout
from kappa_cli.study.study import Study

LAYOUT_OPTIONS = ("sheet", "encoding", "decimal")
PLAN_OPTIONS = tuple(field.name for field in fields(Plan))


def agree_study(
    study: Study,
    frame: pd.DataFrame | None = None,
    *,
    raters: Sequence[str] = (),
    panels: Sequence[Sequence[str]] = (),
    group: str | None = None,
    **options: Any,
) -> Agreement:
    """The study's pairs, unless `raters` or `panels` choose among its observers. `options` make a `Plan`."""
    plan = Plan(**{name: options.pop(name) for name in PLAN_OPTIONS if name in options})
    for name in filter(options.get, options):
        raise InputError(
            f"--{name.replace('_', '-')} is for tables.", cure="A study names its own subjects and labels."
        )
    data = load_study_data(study, frame, counted=False, covariates=[group] if group else [])
    study = data.study
    chosen: tuple[Panel, ...] = ()
    if raters or panels:
        named = [
            tuple(member(name, study.observers, "") for name in _texts(each)) for each in (raters, *panels)
        ]
        chosen = choose_panels(named[0], named[1:], plan.reference)
    if data.ratings:
        ratings = within_breaks(data.ratings, study.interval[0])
        agreement = agree_ratings(ratings, chosen or with_all_coders(ratings, study.pairs), plan, group)
    else:
        # Break points can leave epochs out, so the lengths of interval need not all hold the same ones.
        agreement = agree_counts(max(data.counts, key=lambda each: each.shared.sum()), chosen, plan, group)
    return replace(agreement, notes=(*inspect_data(study, data).warnings, *agreement.notes))


def _texts(values: Any) -> tuple[str, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values if several else [values]))


def agree_table(source: Path | pd.DataFrame, raters: Sequence[str] = (), **options: Any) -> Agreement:
    """With the options of `kappa_cli.agree`."""

    def column(name: str) -> str | None:
        return None if (given := options.pop(name, None)) is None else str(given)

    try:
        layout = Layout(**{name: value for name in LAYOUT_OPTIONS if (value := options.pop(name, None))})
    except ValidationError as error:
        raise InputError(f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    declared = Declared(*(_texts(options.pop(field.name, ())) for field in fields(Declared)))
    design = DesignColumns(*(column(field.name) for field in fields(DesignColumns)))
    long = LongColumns(_texts(options.pop("item", ())), column("rater_column"), column("rating"))
    reference = column("reference")
    panels = choose_panels(_texts(raters), [_texts(panel) for panel in options.pop("panels", ())], reference)
    plan = Plan(reference, **options)
    design.check(members(panels))
    table = read_items(partial(read_table, source, layout=layout), members(panels), design, long)
    return analyse([sample_from_table(table, panels, design, declared)], plan)
