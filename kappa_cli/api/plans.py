"""Planning a study."""

from collections.abc import Sequence
from pathlib import Path

from kappa_cli.pipeline import plan as planner
from kappa_cli.pipeline.workers.executor import Workers
from kappa_cli.present.figures.plan import plan_figure
from kappa_cli.present.figures.style import Figure, displayable
from kappa_cli.present.shown import Shown
from kappa_cli.simulate import planning
from kappa_cli.store.plan import plan_text


class Plan(Shown, planning.Plan):
    """What `kappa plan` finds."""

    def figure(self) -> Figure:
        return displayable(plan_figure(self))

    def __repr__(self) -> str:
        return plan_text(self)


def plan(
    file: str | Path,
    out: str | Path,
    *,
    subjects: Sequence[int] = (),
    durations: Sequence[str] = (),
    overrides: Sequence[str] = (),
    cases: Sequence[str] = (),
    cores: int | None = 1,
) -> Plan:
    """Interval width and power, from a scenario or a pilot's study file, as `kappa plan` gives them.

    `out` keeps the replicates, so that a plan resumes. With more `cores`, or None for all, a script needs
    `if __name__ == "__main__"`, since each worker imports it.
    """
    typed = [",".join(map(str, values)) for values in (subjects, durations)]
    return Plan.of(planner.plan(Path(file), Path(out), Workers(cores), typed[0], typed[1], overrides, cases))
