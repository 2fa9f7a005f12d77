"""Results that show themselves: at a terminal, in a notebook and in a paper.

Matplotlib and Jinja are loaded when they are wanted, since that takes longer than an analysis does.
"""

from abc import ABC, abstractmethod
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, Self

from kappa_cli.classical import result as classical
from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.events import analysis as events
from kappa_cli.present.reliability.agreement import present_agreement
from kappa_cli.present.reliability.events import present_events
from kappa_cli.present.reliability.export import agreement_csv, estimates_csv, result_json
from kappa_cli.present.reliability.layout import Presentation
from kappa_cli.present.reliability.totals import present_totals
from kappa_cli.present.text.presentation import presentation_text
from kappa_cli.totals import analysis as totals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TextFormat = Literal["text", "csv", "json", "latex", "html"]


class Shown(ABC):
    """Mixed into a dataclass. Its repr is what its command prints."""

    @classmethod
    def of(cls, result: Any) -> Self:
        return cls(**{field.name: getattr(result, field.name) for field in fields(result)})

    @abstractmethod
    def __repr__(self) -> str: ...


class Tabled(Shown):
    @abstractmethod
    def _presentation(self) -> Presentation: ...

    @abstractmethod
    def figure(self) -> "Figure": ...

    def _csv(self: Any) -> str:
        return estimates_csv(self)

    def to_text(self, format: TextFormat = "text") -> str:
        """What the command prints with this `--format`."""
        if format in ("latex", "html"):
            from kappa_cli.present.reliability.documents import presentation_html, presentation_latex

            return (presentation_latex if format == "latex" else presentation_html)(self._presentation())
        writers = {"text": self.__repr__, "csv": self._csv, "json": lambda: result_json(self)}
        if format not in writers:
            raise InputError(
                f"there is no format '{format}'.", cure=did_you_mean(format, [*writers, "latex", "html"])
            )
        return writers[format]()

    def to_docx(self) -> bytes:
        """The tables as a Word document."""
        from kappa_cli.present.reliability.documents import presentation_docx

        return presentation_docx(self._presentation())

    def __repr__(self) -> str:
        return presentation_text(self._presentation())

    def _repr_html_(self) -> str:
        from kappa_cli.present.reliability.documents import presentation_html

        return presentation_html(self._presentation(), page=False)


class Agreement(Tabled, classical.Agreement):
    """What `kappa agree` finds."""

    def _presentation(self) -> Presentation:
        return present_agreement(self)

    def _csv(self) -> str:
        return agreement_csv(self)

    def figure(self) -> "Figure":
        """A forest plot of kappa."""
        from kappa_cli.present.figures.forest import forest_figure
        from kappa_cli.present.figures.style import displayable

        return displayable(forest_figure(self))

    def matrix_figure(self) -> "Figure":
        """Every pair's kappa."""
        from kappa_cli.present.figures.coders import matrix_figure
        from kappa_cli.present.figures.style import displayable

        return displayable(matrix_figure(self))


class EventAgreement(Tabled, events.EventAgreement):
    """What `kappa events` finds."""

    def _presentation(self) -> Presentation:
        return present_events(self)

    def figure(self) -> "Figure":
        """Sensitivity, precision and F1."""
        from kappa_cli.present.figures.events import events_figure
        from kappa_cli.present.figures.style import displayable

        return displayable(events_figure(self))


class TotalAgreement(Tabled, totals.TotalAgreement):
    """What `kappa totals` finds."""

    def _presentation(self) -> Presentation:
        return present_totals(self)

    def figure(self, *plots: tuple[str, str, str]) -> "Figure":
        """Bland-Altman plots, each named by its raters, category and measure. Default: the main ones."""
        from kappa_cli.present.figures.bland_altman import bland_altman_figure
        from kappa_cli.present.figures.style import displayable

        return displayable(bland_altman_figure(self, plots))
