"""Draws and counts as netCDF, in the groups that ArviZ expects."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np

from kappa_cli import __version__
from kappa_cli.bayes.model.structure import Axis
from kappa_cli.bayes.summaries.analysis import Analysis

Group = dict[str, tuple[tuple[str, ...], Any]]
"""By variable: its dimensions and its values. A coordinate is named for its one dimension."""

COUNT_AXES = {
    "edges_s": ("edge",),
    "recording": ("cell",),
    "interval": ("cell",),
    "tallies": ("cell", "observer", "category"),
    "tables": ("cell", "pair", "first_rating", "second_rating"),
}


def groups_of(analysis: Analysis) -> dict[str, Group]:
    counts = analysis.counts
    observed: Group = {name: (axes, getattr(counts, name)) for name, axes in COUNT_AXES.items()}
    labels = {"observer": counts.observers, "pair": counts.pair_names}
    labels |= dict.fromkeys(("category", "first_rating", "second_rating"), counts.scale.categories)
    # Numbered, since netCDF does not take every name. run.json has the names.
    constant: Group = {
        f"covariate_{k}": (("cell",), column.to_numpy())
        for k, (_, column) in enumerate(counts.covariates.items())
    }
    for k, values in enumerate(counts.coder_covariates.values()):
        constant[f"coder_covariate_{k}"] = (("recording", "observer"), values)
    groups = {
        "posterior": _by_draw(analysis.draws, analysis.axes),
        "sample_stats": _by_draw(analysis.statistics, {}),
        "observed_data": observed | {name: ((name,), np.array(own, object)) for name, own in labels.items()},
        "constant_data": constant,
    }
    return {title: group for title, group in groups.items() if group}


def _by_draw(values: Mapping[str, Any], axes: Mapping[str, Axis]) -> Group:
    group: Group = {}
    for name, draws in values.items():
        group |= {
            axis: ((axis,), np.arange(size))
            for axis, size in zip(("chain", "draw"), draws.shape, strict=False)
        }
        own = [axes[name]] if name in axes else []
        group |= {axis.name: ((axis.name,), np.array(axis.labels, object)) for axis in own}
        group[name] = (
            ("chain", "draw", *(axis.name for axis in own)),
            draws > 0 if name == "diverging" else draws,
        )
    return group


def netcdf_bytes(analysis: Analysis) -> bytes:
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        file.attrs.update(method=analysis.method, engine=analysis.engine, kappa_version=__version__)
        for title, variables in groups_of(analysis).items():
            group = file.create_group(title)
            group.dimensions = {
                a: n for axes, data in variables.values() for a, n in zip(axes, data.shape, strict=True)
            }
            for name, (axes, data) in variables.items():
                _add(group, name, axes, data)
    return buffer.getvalue()


def _add(group: Any, name: str, axes: tuple[str, ...], data: Any) -> None:
    if data.dtype == object:
        texts = np.array([text.replace("\0", " ") for text in data], object)
        group.create_variable(name, axes, h5py.string_dtype(), texts)
    elif data.dtype == bool:  # as xarray marks booleans, which netCDF lacks
        group.create_variable(name, axes, data=data.astype(np.int8)).attrs["dtype"] = "bool"
    elif axes[0] == "chain":  # one at a time, which spares a copy of them all
        variable = group.create_variable(name, axes, data.dtype)
        for chain, draws in enumerate(data):
            variable[chain] = draws
    else:
        group.create_variable(name, axes, data=data)


def read_netcdf(path: Path) -> dict[str, Group]:
    with h5netcdf.File(path, "r", decode_vlen_strings=True) as file:
        return {
            title: {name: (variable.dimensions, variable[...]) for name, variable in group.variables.items()}
            for title, group in file.groups.items()
        }
