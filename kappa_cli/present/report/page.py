"""The report as one HTML page that loads nothing and runs nothing, and the files that go with it."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kappa_cli import __version__
from kappa_cli.present import words
from kappa_cli.present.figures.scene import UNITS
from kappa_cli.present.figures.strips import recording_strips, strips_thumbnail
from kappa_cli.present.reliability.documents import presentation_docx, presentation_latex, table_csv
from kappa_cli.present.reliability.layout import Part, Presentation
from kappa_cli.present.report import answer, tables
from kappa_cli.present.report.caveats import caveats, checks_made
from kappa_cli.present.report.material import Material
from kappa_cli.present.report.methods import Citations, method_facts
from kappa_cli.present.report.plates import MAX_GROUPS, Plate
from kappa_cli.present.tables.formats import html_fragment, html_templates
from kappa_cli.present.tables.table1 import build_table, interval_words

PAGE = "report.html"
MAX_THUMBNAILS = 500


def table_files(material: Material, sections: Mapping[str, Presentation]) -> dict[str, str | bytes]:
    files: dict[str, str | bytes] = {}
    for name, shown in sections.items():
        each = [(part.title, table) for part in shown.parts for table in part.tables]
        for number, (title, table) in enumerate(each, start=1):
            files[f"tables/{name}-{number}.csv"] = table_csv(table)
            files[f"tables/{name}-{number}.tex"] = presentation_latex(
                Presentation([Part(title, [table])], ())
            )
    everything = [*sections.values(), tables.posterior_tables(build_table([material.run]))]
    return files | {"tables/tables.docx": presentation_docx(*everything)}


def _findings(material: Material) -> dict[str, Any]:
    return {
        "run": material.run,
        "headline": answer.headline(material),
        "answers": answer.answers(material),
        "caveats": caveats(material),
        "checks": checks_made(material),
    }


def summary_fragment(material: Material) -> str:
    """For a notebook."""
    table = tables.kappa_table(material, material.leading)
    return html_templates().get_template("report/summary.html.jinja").render(_findings(material), table=table)


def report_page(
    material: Material,
    sections: Mapping[str, Presentation],
    drawn: Sequence[Plate],
    files: Mapping[str, bytes],
) -> str:
    run, analysis = material.run, material.analysis
    figures = [
        {"number": number, "plate": plate, "source": _embedded("svg+xml", files[plate.path("svg")])}
        for number, plate in enumerate(drawn, start=1)
    ]
    programs: dict[str, list[str]] = {}
    for one in run.analyses:
        if code := one.files.get(f"model.{one.engine}"):
            programs.setdefault(code, []).append(one.name)
    return html_templates().get_template("report/report.html.jinja").render(
        _findings(material), material=material, analysis=analysis, counts=analysis.counts,
        scene=material.scene, topic=answer.topic(material), sections=sections,
        table1=html_fragment(build_table([run])),
        figures=figures, thumbnails=list(_thumbnails(material)), max_groups=MAX_GROUPS,
        facts=method_facts(material), cite=Citations(), programs=programs, version=__version__,
        words=words, interval=interval_words(analysis), duration=words.duration_words,
    )  # fmt: skip


def _embedded(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def _thumbnails(material: Material) -> Iterator[dict[str, Any]]:
    if not (ratings := material.run.ratings):
        return
    unit_s = material.scene.unit_s
    kappas = {(one.subject, one.recording, one.pair): one.kappa for one in material.inspection.subjects}
    for position, (recording, rows) in zip(range(MAX_THUMBNAILS), ratings.by_recording(), strict=False):
        if rows.start < rows.stop:
            strips = recording_strips(ratings, material.inspection.pairs, position)
            start, end = strips.start_s[0], strips.end_s[-1]
            yield {
                "recording": recording,
                "source": _embedded("png", strips_thumbnail(strips)),
                "names": [strip.label for strip in (*strips.observers, *strips.pairs)],
                "kappas": [kappas.get((*recording, strip.name)) for strip in strips.pairs],
                "ticks": [f"{at / unit_s:.3g} {UNITS[unit_s]}" for at in (start, (start + end) / 2, end)],
            }
