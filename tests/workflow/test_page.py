"""The report of three real datasets, in a browser at a laptop's and a phone's width."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd
import pytest
from selenium import webdriver

from support import snakemake, write_config

LAPTOP, PHONE = (1366, 768), (375, 740)
BRIEF = {"steps": 10, "noise_runs": 1, "delays_ms": [0, 100], "faults": ["loose", "gain"]}


def config(recordings):
    own = {"source": "recordings"}
    datasets = {
        "guger": {"source": "bnci2015_003", "path": f"{recordings}/bnci2015_003", "subjects": [8]},
        "jfpm": own
        | {
            "paradigm": "ssvep",
            "path": f"{recordings}/jfpm/s{{subject}}-epo.fif",
            "subjects": [4, 8],
        },
        "fists": own
        | {"paradigm": "imagery", "path": f"{recordings}/eegmmidb/S{{subject}}R{{run}}.edf"}
        | {"events": {"T1": "left", "T2": "right"}, "subjects": ["002", "007"]},
    }
    imagery = {"models": ["fbcsp"], "protocols": ["within", "loso"], "faults": ["flat"]}
    imagery |= {"budgets_db": [10, 30, 50], "steps": 5, "attacked_subjects": 1, "shortcuts": False}
    return {
        "studies": {"mine": {"datasets": datasets}},
        "p300": BRIEF | {"victims": ["lda", "ridge_lda"], "budgets_db": [16, 22, 28, 34]},
        "ssvep": BRIEF | {"budgets_db": [14, 20, 26, 32]},
        "imagery": imagery,
    }


@pytest.fixture(scope="module")
def built(recordings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    write_config(folder, config(recordings))
    return folder / "results/mine", snakemake(folder)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and its driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    flags = ["headless", "disable-gpu", "disable-quic", "disable-background-networking"]
    flags += ["disable-component-update", "disable-sync", "no-first-run"]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def opened(browser, results, size, unfolded=False):
    metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get((results / "report.html").as_uri())
    if unfolded:
        each(browser, "details", "e.open = true")


def each(browser, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return browser.execute_script(script, selector)


@pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_nothing_overflows_and_the_navigation_and_row_labels_stay_in_view(browser, built, size):
    opened(browser, built[0], size, unfolded=True)
    assert each(browser, "html", "e.scrollWidth <= e.clientWidth") == [True]
    fits = each(browser, ".scroll", "[e.ariaLabel, e.scrollWidth <= e.clientWidth + 1]")
    assert len(fits) > 15
    assert [name for name, does in fits if not does] == [] or size == PHONE
    assert set(each(browser, ".scroll", "e.tabIndex")) == {0}
    each(browser, ".scroll", "e.scrollLeft = 500")
    offset = "e.getBoundingClientRect().left - e.closest('.scroll').getBoundingClientRect().left"
    assert max(map(abs, each(browser, ".scroll tbody th", offset))) < 2
    browser.execute_script("scrollTo(0, 3000)")
    assert each(browser, "nav", "e.getBoundingClientRect().top") == [0]


def test_the_scorecard_is_on_the_first_screen_after_its_caveats_and_detail_is_folded(
    browser, built
):
    opened(browser, built[0], LAPTOP)
    (caveats, card) = each(browser, ".caveats, .card", "e.getBoundingClientRect().bottom")
    assert caveats < card < LAPTOP[1]
    assert "guger: Only 5 test trials" in each(browser, ".caveats", "e.innerText")[0]
    assert set(each(browser, ".badge", "e.textContent")) == {"real recordings"}
    assert each(browser, "html", "e.scrollHeight")[0] < 6000


def test_every_link_leads_somewhere_and_nothing_is_fetched(browser, built):
    opened(browser, built[0], LAPTOP)
    ids = each(browser, "[id]", "e.id")
    assert len(ids) == len(set(ids))
    for link in map(urlparse, each(browser, "a", "e.href")):
        assert link.scheme == "file"
        assert Path(unquote(link.path)).is_file(), link
        assert not link.fragment or unquote(link.fragment) in ids, link
    assert set(each(browser, "[src]", "e.src.slice(0, 5)")) == {"data:"}
    assert min(each(browser, ".findings li", "e.querySelectorAll('a').length")) >= 1
    browser.find_element("css selector", ".findings a").click()
    assert each(browser, "details[open]", "e.id") == ["table:guger/speller_robustness"]


def test_terms_are_explained_once_where_they_first_appear(browser, built):
    opened(browser, built[0], LAPTOP)
    first_screen = each(browser, "#scorecard dt", "e.textContent")
    assert {"SPR", "template", "loso", "clean score"} <= set(first_screen)
    unfolded = each(browser, "section > .terms dt", "e.textContent")
    assert len(unfolded) == len(set(unfolded))
    assert "margin" in unfolded
    assert "ITR" in each(browser, "details dt", "e.textContent")


def test_the_scorecard_has_the_numbers_of_the_tables(browser, built):
    opened(browser, built[0], LAPTOP)
    rows = "[...e.children].map(cell => cell.textContent)"
    card = {
        (dataset, cells[0].split()[0]): cells[1:]
        for dataset in ("guger", "jfpm", "fists")
        for cells in each(browser, f"[data-dataset={dataset}] tr:not(.group)", rows)
    }

    def last(table, query):
        return (
            pd.read_csv(built[0] / f"tables/{table}.csv", dtype={"subject": str})
            .query(query)
            .iloc[-1]
        )

    assert len(card) == 4
    for dataset, victim in (("guger", "lda"), ("guger", "ridge_lda"), ("jfpm", "cca")):
        clean, template, fault, _ = card[dataset, victim]
        own = f"dataset == '{dataset}' and victim == '{victim}' and perturbation == "
        score, margin = (
            last("speller_summary", own + "'none'"),
            last("speller_robustness", own + "'margin'"),
        )
        assert clean.startswith(
            f"{100 * score.user_score:.0f} % {100 * score.user_score_low:.0f} to"
        )
        assert template.startswith(f"{margin.rms_at_50_uv:.2g} µV, {margin.spr_at_50_db:.1f} dB")
        loose = last(
            "fault_summary", f"decoder == '{victim}' and fault == 'loose' and severity == 2"
        )
        assert (
            fault.startswith(f"loose electrodes: {100 * loose.loss:z.1f} points")
            or dataset == "jfpm"
        )
    drop = last("imagery_drop", "protocol == 'loso'")
    clean, *_, new_person = card["fists", "fbcsp"]
    assert clean.startswith(f"{100 * drop.accuracy:.0f} %")
    assert new_person.startswith(f"{100 * (drop.within_accuracy - drop.accuracy):z.1f} points")


def test_the_console_is_short_and_ends_with_the_scorecard_and_the_path(built):
    results, output = built
    assert output.count("\n") < 120
    assert re.search(r"\d+ of \d+ jobs done, .* left", output)
    assert output.index((results / "summary.txt").read_text()) < output.index("The report is at")
    assert re.search(r"written on \d{4}-\d\d-\d\d", (results / "report.html").read_text())


def test_the_latex_tables_compile(built, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    tables = [path.read_text() for path in built[0].glob("tables/*.tex")]
    assert len(tables) == 3
    assert r"\shortstack{clean\\ITR\\(bits/min)}" in "".join(tables)
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([opening, *tables, r"\end{document}"]))
    subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, check=True)
