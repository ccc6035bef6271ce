"""What a decoder takes from the person that it is scored on, as the column `uses` says it."""

LABELS = "labels"
UNKNOWN = "unknown: trained elsewhere"


def of_a_new_person(normalise: str, adapts: bool, is_trained: bool) -> str:
    if is_trained:
        return UNKNOWN
    return (
        "earlier unlabelled trials" if adapts or normalise in ("moving", "aligned") else "nothing"
    )
