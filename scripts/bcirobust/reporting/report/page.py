"""The report: one offline page with a scorecard, then each dataset's findings and details."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bcirobust.reporting.report import scorecard
from bcirobust.reporting.report.glossary import Reader
from bcirobust.reporting.report.shown import ACROSS_DATASETS
from bcirobust.reporting.report.views import View
from bcirobust.reporting.tables.names import PAPER_TABLES


@dataclass(frozen=True)
class Report:
    study: str
    card: pd.DataFrame
    sections: Sequence[Mapping[str, Any]]

    def page(
        self,
        figures: Sequence[Mapping[str, Any]],
        imagery_tables: Mapping[str, pd.DataFrame],
        provenance: Mapping[str, Any],
    ) -> str:
        return self._rendered(
            "report.html",
            figures={figure["name"]: figure for figure in figures},
            across=View.of(
                ACROSS_DATASETS, imagery_tables.get(ACROSS_DATASETS.name, pd.DataFrame())
            ),
            in_latex=PAPER_TABLES.values(),
            new_terms=Reader().new_terms,
            encoded=lambda path: base64.b64encode(Path(path).read_bytes()).decode(),
            **provenance,
        )

    def summary(self) -> str:
        """The first screen, as plain text."""
        return self._rendered("summary.txt") + "\n"

    def _rendered(self, template: str, **values: Any) -> str:
        environment = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=template.endswith(".html"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return environment.get_template(template).render(
            study=self.study,
            sections=self.sections,
            scorecard=scorecard,
            verdict=scorecard.what_matters_most(self.card),
            **values,
        )
