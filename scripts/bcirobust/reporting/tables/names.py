"""The names of the tables, and where they lie."""

SPELLER_TABLES = (
    *("speller_scores", "speller_summary", "speller_trials", "speller_delays", "speller_curves"),
    *("speller_robustness", "speller_defences", "speller_detection", "speller_transfer"),
    *("speller_tests", "speller_front_ends"),
)
IMAGERY_TABLES = (
    *("imagery_scores", "imagery_summary", "imagery_drop", "imagery_predictions", "imagery_tests"),
    *("imagery_ablation", "imagery_calibration", "imagery_calibration_needed", "imagery_maps"),
    *("imagery_map_similarity", "imagery_filters", "imagery_probes"),
    *("imagery_shortcuts", "imagery_regions", "imagery_curves", "imagery_robustness"),
)
FAULT_TABLES = ("fault_scores", "fault_summary", "fault_electrodes")
FAULT_PARTS = ("faults", "electrodes")
TRIAL_COUNTS = "trial_counts"
# In the shape that the papers print; these also come as LaTeX.
PAPER_TABLES = {"p300": "zhang_table1", "ssvep": "zhang_table2", "imagery": "thesis_table4_1"}


def table_path(paradigm: str, name: str) -> str:
    """Below `tables/`, less the suffix. Those of several paradigms are also merged one level up."""
    return f"{paradigm}/{name}" if name in SPELLER_TABLES + FAULT_TABLES else name


def table_files(paradigm: str) -> list[str]:
    paper = PAPER_TABLES[paradigm]
    names = [*(IMAGERY_TABLES if paradigm == "imagery" else SPELLER_TABLES), *FAULT_TABLES, paper]
    paths = [
        f"{table_path(paradigm, name)}.{kind}" for name in names for kind in ("parquet", "csv")
    ]
    return [*paths, f"{paper}.tex"]
