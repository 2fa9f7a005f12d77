"""A study's files in, Ratings out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kappa_cli.errors import Faults, InputError, did_you_mean
from kappa_cli.ratings.codebook import Codebook
from kappa_cli.ratings.coding import Coded, code_file
from kappa_cli.ratings.consensus import consensus_of
from kappa_cli.ratings.covariates import Covariates
from kappa_cli.ratings.dotted import refuse_dotted_times
from kappa_cli.ratings.gather import gather
from kappa_cli.ratings.grid.merge import Merged, Merger
from kappa_cli.ratings.grid.overlaps import check_overlaps
from kappa_cli.ratings.grid.steps import common_epoch, find_steps
from kappa_cli.ratings.grid.tracks import too_many_epochs
from kappa_cli.ratings.ratings import MISSING, Ratings, Recording
from kappa_cli.ratings.remarks import add_remarks, nothing_shared
from kappa_cli.ratings.scale import Scale
from kappa_cli.ratings.watching import add_silent_observers
from kappa_cli.read.account import Account
from kappa_cli.read.files import natural_order
from kappa_cli.read.limits import MAX_EPOCHS
from kappa_cli.read.sources import Parsed, inputs, read_annotations
from kappa_cli.read.times.parse import SECOND
from kappa_cli.study.labels import name_key
from kappa_cli.study.study import Study


def read_ratings(study: Study, frame: pd.DataFrame | None = None, parsed: Parsed | None = None) -> Ratings:
    """From the study's files, or from a data frame that stands in for its one file."""
    if study.data.all_sources[0].shape == "counts":
        raise InputError("This needs ratings by epoch, and the study holds ready-made counts.")
    account, faults = Account(), Faults([])
    codebook, covariates = Codebook(study.data), Covariates(study)
    parts: list[Coded] = []
    for given in inputs(study, frame, covariates.sought_in_ratings, account, faults, parsed):
        with faults.collect():
            if found := read_annotations(given, account.warnings):
                parts += code_file(found, codebook, covariates)
    with faults.collect():
        refuse_dotted_times(parts)
    find_steps(parts, faults)
    faults.raise_any()
    study, scale = study.with_pairs(_observers_found(parts)), codebook.scale
    recordings = gather(parts, study, covariates.register, faults)
    faults.raise_any()
    with faults.collect():
        _check_observers(parts, study, account)
        covariates.check_found()
        add_silent_observers(recordings, parts, covariates.register)
    with faults.collect():
        _check_settings(study, scale, list(recordings))
    with faults.collect():
        check_overlaps(parts, scale)
    faults.raise_any()
    merger = Merger(study, scale, common_epoch(parts, study, account), covariates, account)
    merged, epochs = [], 0
    for recording, own in recordings.items():
        with faults.collect():
            if one := merger.merge(recording, own):
                merged.append(one)
                epochs += len(one.time)
        if epochs > MAX_EPOCHS:
            raise too_many_epochs("The recordings together have")
    faults.raise_any()
    if not merged:
        raise nothing_shared(parts, study, account)
    add_remarks(merger, recordings, merged)
    return _with_consensus(_stacked(merged, merger), study)


def _observers_found(parts: Sequence[Coded]) -> list[str]:
    """A wide file's in the order of its columns, and others by name."""
    names = list(dict.fromkeys(name for part in parts for name in part.values))
    return names if all(part.source.wide for part in parts) else sorted(names, key=natural_order)


def _check_observers(parts: Sequence[Coded], study: Study, account: Account) -> None:
    found = {name for part in parts for name in part.values}
    if absent := [name for name in study.raters if name not in found]:
        others = [name for source in account.sources for name in source.strangers]
        hint = did_you_mean(absent[0], others) if others else "Check pairs, data.where and the sources."
        raise InputError(f"The data hold no rows of the observer '{absent[0]}'. {hint}")


def _check_settings(study: Study, scale: Scale, recordings: Sequence[Recording]) -> None:
    data = study.data
    if data.resample in ("any", "all") and scale.exclusive and not scale.binary:
        problem = f"'{data.resample}' needs one state to be positive."
        raise InputError(problem, key="data.resample", cure="Use majority or midpoint.")
    subjects, names = zip(*recordings, strict=True) if recordings else ((), ())
    for what, known, key in (
        ("subject", subjects, data.id_key),
        ("recording", names, data.id_key),
        ("observer", study.raters, name_key),
    ):
        keys = set(map(key, known)) if data.clocks else set()
        for name in (getattr(clock, what) for clock in data.clocks):
            if name and key(name) not in keys:
                raise InputError(
                    f"the data have no {what} '{name}'.", key="data.clocks", cure=did_you_mean(name, known)
                )


def _stacked(merged: Sequence[Merged], merger: Merger) -> Ratings:
    study, covariates = merger.study, merger.covariates
    bounds = np.cumsum([0, *(len(one.time) for one in merged)])
    by_row = {
        name: covariates.decode(name, np.concatenate([one.covariates[name] for one in merged]))
        for name in study.covariates
    }
    return Ratings(
        scale=merger.scale,
        recordings=tuple(one.recording for one in merged),
        observers=study.raters,
        epoch_s=merger.epoch / SECOND,
        bounds=bounds,
        time=np.concatenate([one.time for one in merged]),
        values=np.concatenate([one.values for one in merged], axis=1).T,
        covariates=pd.DataFrame(by_row, index=range(bounds[-1]), copy=False),
        skip_s=study.data.skip,
        account=merger.account,
        clock_jumps_s={
            (one.recording, name): jumps for one in merged for name, jumps in one.clock_jumps_s.items()
        },
        clock_starts_s={
            (one.recording, name): at for one in merged for name, at in one.clock_starts_s.items()
        },
        coder_covariates={
            name: covariates.as_numbers(name, np.array([one.covariates[name] for one in merged]))
            for name in study.data.coder_covariates
        },
        origins=tuple(one.origin for one in merged),
    )


def _with_consensus(ratings: Ratings, study: Study) -> Ratings:
    """With a column for each consensus, and the study's observers first."""
    if not study.panels:
        return ratings
    columns, left_out = dict(zip(ratings.observers, ratings.values.T, strict=True)), {}
    for name, members in study.panels.items():
        within = [other for pair in study.pairs if name in pair for other in pair if other in members]
        for without in ("", *within):
            codes, tied = consensus_of(ratings.of([one for one in members if one != without]), ratings.scale)
            if without:
                left_out[name, without] = codes
            else:
                columns[name] = codes
            share = f"{tied.sum():,} of {np.count_nonzero(codes != MISSING):,} epochs"
            remarks = ratings.account.warnings if tied.any() else ratings.account.notes
            remarks.append(
                f"{name}{f' without {without}' * bool(without)} is tied in {share}, where it follows the "
                "first listed of the tied members."
            )
    observers = tuple(dict.fromkeys((*study.observers, *ratings.observers)))
    voters = [[ratings.observers.index(one) for one in study.panels.get(name, (name,))] for name in observers]
    return replace(
        ratings,
        observers=observers,
        values=np.stack([columns[name] for name in observers]).T,
        consensus=study.panels,
        left_out=left_out,
        coder_covariates={
            name: np.column_stack([pd.DataFrame(numbers[:, own]).mean(axis=1) for own in voters])
            for name, numbers in ratings.coder_covariates.items()
        },
    )
