"""A study's sources in, annotations out."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from kappa_cli.errors import Faults, InputError
from kappa_cli.read.account import Account, FileAccount
from kappa_cli.read.annotations import Annotations
from kappa_cli.read.bouts import read_bouts
from kappa_cli.read.epochs import read_epochs
from kappa_cli.read.export import Export
from kappa_cli.read.files import RatingFile, as_named, source_files
from kappa_cli.read.formats import find_format
from kappa_cli.read.limits import check_size
from kappa_cli.read.rows import Input, Roster
from kappa_cli.read.tables.table import NoRows, Table, require_file
from kappa_cli.read.times.calendar import offset_at
from kappa_cli.study.labels import match_labels
from kappa_cli.study.source import SourceKeys, Window
from kappa_cli.study.study import Study

Parsed = Mapping[Path, Export | Table]
"""Files that are read already, by their resolved paths."""


def inputs(
    study: Study,
    frame: pd.DataFrame | None,
    covariates: tuple[str, ...],
    account: Account,
    faults: Faults,
    parsed: Parsed | None = None,
) -> Iterator[Input]:
    """Each of the study's files, or the data frame that stands in for its one file."""
    sources, roster = study.data.all_sources, Roster(study.raters)
    if frame is not None and len(sources) > 1:
        raise InputError("A data frame stands in for one file, and this study lists several. Keep one.")
    for source in sources:
        tally = FileAccount(source.file.name if frame is None and source.file else "The data frame")
        account.sources.append(tally)
        files = []
        with faults.collect():
            files = source_files(source, study.raters) if frame is None else [as_named(Path(), source)]
        for file in files:
            tally.files += 1
            given = Input(
                file, file.path if frame is None else frame, source, study, roster, covariates, tally
            )
            with faults.collect():
                yield _as_its_format(given, parsed.get(file.path.resolve()) if parsed else None)
            check_size("The study", sum(one.rows for one in account.sources))


def read_annotations(given: Input, warnings: list[str]) -> list[Annotations]:
    try:
        found = list((read_bouts if given.source.shape == "bouts" else read_epochs)(given, warnings))
    except NoRows:
        if not given.export:
            raise
        warnings.append(f"{given.file.path} holds no ratings.")
        return []
    warnings += [f"{given.file.path}: {one}" for one in given.export.warnings] if given.export else []
    for one in found if given.export and given.export.starts_recording else ():
        one.zero = None if one.window is None else int(one.window[0])
    return found


def _as_its_format(given: Input, parsed: Export | Table | None) -> Input:
    keys = given.source
    if isinstance(parsed, Table):
        given = replace(given, content=parsed)
    if not keys.may_be_export:
        return replace(given, source=keys.shaped())
    export = parsed if isinstance(parsed, Export) else None
    if not export and isinstance(path := given.content, Path):
        export = known.read(path) if (known := find_format(require_file(path), keys.format)) else None
    if export:
        header = tuple(map(str, export.rows.columns))
        keys, file = _with_defaults(keys, given.file, export)
        table = Table(str(file.path), export.rows, header, row_word=export.row_word)
        given = replace(given, file=file, content=table, export=export)
    elif not given.study.data.sources and (stray := keys.unsuited(keys)):
        raise InputError(
            f"'{stray}' is for bouts.", place=str(given.file.path), cure="Write 'shape: bouts', or remove it."
        )
    if faults := [
        InputError(f"{fault}.", place=str(given.file.path), key="data")
        for fault in given.study.data.shape_faults(keys)
    ]:
        raise Faults(faults)
    return replace(given, source=keys.shaped())


def _with_defaults(keys: SourceKeys, file: RatingFile, export: Export) -> tuple[SourceKeys, RatingFile]:
    """What the format says, wherever the study file and the file's name say nothing."""
    has, said = set(export.rows.columns), keys.model_fields_set
    shape = "bouts" if "end" in has else "epochs" if "start" in has else "sequence"
    defaults: dict[str, object] = {"epoch": export.epoch_s, "uncoded": export.uncoded}
    defaults |= {"recording": ("recording",)} if "recording" in has else {}
    defaults |= {"layer": "layer"} if "layer" in has else {}
    defaults |= {"observer": "observer"} if "observer" in has and not file.observer else {}
    if "label" in has and (keys.positive or keys.categories or keys.threshold or shape != "bouts"):
        defaults["rating"] = "label"
    if {"window_start", "window_end"} <= has:
        defaults["window"] = Window(start_column="window_start", end_column="window_end")
    else:
        defaults["window"] = "coded"
    if not (file.subject or "subject" in has or "subject" in said):
        file = replace(file, subject="1")
    listed = match_labels([*export.not_scored, *export.ignore], keys.listed)
    unscored, ignore = (
        [one for one in own if one not in listed] for own in (export.not_scored, export.ignore)
    )
    fixed: dict[str, object] = {
        "shape": shape,
        "time": ("start",),
        "start": ("start",),
        "end": ("end",),
        "duration": None,
    }
    fixed |= {
        "missing": (*keys.missing, *unscored, *(ignore if shape != "bouts" else ())),
        "ignore": (*keys.ignore, *ignore),
    }
    fixed |= {"end_inclusive": False, "start_stop": None}
    if shape != "sequence" and export.rows["start"].dtype.kind != "O":
        fixed |= {"time_unit": None, "time_format": "elapsed"}  # not those inherited from a table beside it
    if export.began and (zone := keys.of_observer(file.observer).zone):
        fixed["timezone"] = offset_at(export.began, zone)
    return keys.model_copy(
        update={key: value for key, value in defaults.items() if key not in said} | fixed
    ), file
