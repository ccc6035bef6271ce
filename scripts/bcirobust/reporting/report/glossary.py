"""The terms that a newcomer meets. `docs/glossary.md` has the same, and a test holds it to that."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

TERMS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@dataclass
class Reader:
    """Knows which terms the page has explained so far."""

    known: set[str] = field(default_factory=set)

    def new_terms(self, text: str, is_folded: bool = False) -> dict[str, str]:
        """Those of a passage, with their meanings. What is folded away may not be read."""
        found = {
            term: entry["meaning"]
            for term, entry in TERMS.items()
            if term not in self.known and re.search(entry["pattern"], text)
        }
        self.known.update(() if is_folded else found)
        return found
