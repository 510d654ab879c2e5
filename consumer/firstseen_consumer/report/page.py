"""The findings as one HTML page that runs no script and fetches nothing."""

from typing import Any

import jinja2

from firstseen.recipe import Recipe
from firstseen_consumer.credentials import shown
from firstseen_consumer.report.findings import Findings
from firstseen_consumer.report.sample import Sample
from firstseen_consumer.report.trial import trials
from firstseen_consumer.tally import Tally


def render(
    sample: Sample, recipe: Recipe, settings: dict[str, Any], source_field: str | None
) -> tuple[str, Tally]:
    chosen, every = trials(sample, recipe, settings)
    findings = Findings(sample, recipe, chosen, settings.get("id_field", "id"))
    tally = Tally()
    tally.add(chosen.verdicts)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["count"] = "{:,}".format
    templates.filters["share"] = lambda part, whole: f"{part / max(whole, 1):.1%}"
    page = templates.get_template("page.html").render(
        inputs=list(map(shown, dict.fromkeys(sample.origins.sources))),
        part=sample.part,
        recipe=recipe,
        tally=tally,
        source_field=source_field,
        sources=findings.by_source(source_field),
        histogram=findings.histogram(),
        differences=[findings.difference(trial) for trial in every],
        clusters=findings.clusters(),
        dropped_pairs=findings.borderline(novel=False),
        passed_pairs=findings.borderline(novel=True),
    )
    return page, tally
