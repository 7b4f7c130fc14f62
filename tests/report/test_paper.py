"""The tables, figures and references of a report, as LaTeX and a spreadsheet take them."""

import csv
import logging
import math
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from sklearn.svm import LinearSVC

import paravox
from paravox.api.result import Result
from paravox.evaluation.results import FoldRun, SystemRun
from paravox.features.encoders.sources import SHORT_NAMES
from paravox.metrics import Estimate
from paravox.outputs import canvas
from paravox.report import latex, references
from paravox.report.columns import Column, Table, scores, write_csv
from paravox.report.document import Document
from paravox.systems.catalog import SYSTEMS
from tests.report.evaluations import evaluation, hostile

SIGNS = [
    r"\input{secret}",
    "50% & #1",
    "$x^2$ {b",
    "[1em]",
    "*star",
    "<a|b>",
    "--set",
    '!`"q"',
    r"\end{table}",
    "^^5cbye",
]
PLANTED = Table(
    "planted",
    [
        Column("System", ["=1+1", "a_b", "chance"]),
        Column("Clips", [1200, 7, None]),
        scores("UAR (%)", [Estimate(0.8125, 0.75, 0.875), math.nan, 0.5]),
        scores("Gain", [None, Estimate(-0.0625, -0.125, 0.0), None], signed=True),
    ],
    ["headline", "", "baseline"],
)


@pytest.fixture
def tex(tmp_path):
    """Compile a document in `tmp_path`, and return the text of its PDF."""
    if missing := [one for one in ("pdflatex", "bibtex", "pdftotext") if not shutil.which(one)]:
        pytest.skip(f"needs {missing[0]}, which is not on the PATH")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        said = done.stdout.decode(errors="replace")
        assert done.returncode == 0, said[-1500:]
        return said

    def compiled(body, packages="booktabs,graphicx"):
        start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        (tmp_path / "paper.tex").write_text(f"{start}\n{body}\n\\end{{document}}", "utf-8")
        command = "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"
        log = run(*command)
        if r"\bibliography" in body:
            assert "Warning" not in run("bibtex", "paper")
            log = run(*command)
        assert "Float too large" not in log
        return run("pdftotext", "-layout", "paper.pdf", "-")

    return compiled


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def cited(*names, classes=("a", "b"), **settings):
    runs = []
    for system in map(SYSTEMS.get, names):
        features = [SHORT_NAMES.get(one.name, one.name) for one in system.features]
        own = {"features": features, **system.settings, **settings}
        folds = [FoldRun("1", {}, 0.8 if classes else 1.0, [], [])]
        runs.append(SystemRun(system.name, system.description, system.source, own, [], folds))
    return references.cited(replace(evaluation(classes).results, systems=runs))


def test_csv_has_unrounded_numbers_in_the_pages_units_and_no_formula(tmp_path):
    write_csv(PLANTED, tmp_path / "planted.csv")

    assert (tmp_path / "planted.csv").read_text().splitlines() == [
        "System,Clips,UAR (%),UAR (%) low,UAR (%) high,Gain,Gain low,Gain high",
        "'=1+1,1200,81.25,75.0,87.5,,,",
        "a_b,7,,,,-6.25,-12.5,0.0",
        "chance,,50.0,,,,,",
    ]


def test_latex_has_the_numbers_as_the_page_rounds_them():
    lines = latex.floats("planted", PLANTED, "On 5 % of it.").splitlines()

    assert r"\caption{On 5 \% of it.}\label{tab:planted}\smallskip" in lines
    assert [line for line in lines if line.endswith(r"\\")] == [
        r"System & Clips & UAR (\%) & Gain \\",
        r"\textbf{=1+1} & \textbf{1,200} & \textbf{81.2} (75.0 to 87.5) &  \\",
        r"a\_b & 7 & – & $-$6.2 ($-$12.5 to 0.0) \\",
        r"chance &  & 50.0 &  \\",
    ]


def test_every_table_on_the_page_is_saved_with_its_scores(tmp_path):
    result = Result(evaluation())

    page = result.save(tmp_path).read_text("utf-8")

    names = re.findall(r"tables/(\S+)\.csv and \.tex", page)
    assert len(names) == page.count("<table") > 10
    saved = {path.name for path in (tmp_path / "tables").iterdir()}
    assert saved == {name + kind for name in names for kind in (".csv", ".tex")}
    written = {row[0]: float(row[1]) for row in rows(tmp_path / "tables/scores.csv")[1:]}
    expected = dict(zip(result.scores.system, 100 * result.scores.score, strict=True))
    assert written == pytest.approx(expected | {"chance": 100 / 3})
    assert not list(tmp_path.rglob("*.pdf"))


def test_a_confusion_matrix_too_large_for_the_page_is_still_saved(tmp_path):
    scored = evaluation([f"c{n:02}" for n in range(16)], ["one-svm"], clips=96)
    Result(scored, []).save(tmp_path)

    with (tmp_path / "tables/confusion-one-svm.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    counts = [[*map(int, row[1:])] for row in rows]
    said = scored.predictions["one-svm"].predicted
    assert counts == [[sum(said[true::16] == n) for n in range(16)] for true in range(16)]


def test_tables_whose_names_differ_only_in_signs_or_case_keep_their_own_files():
    document = Document()

    names = [document.keep(replace(PLANTED, name=name), "") for name in ("a/b", "a?b", "A_B")]

    assert names == ["a_b", "a_b-2", "A_B-3"]


def test_names_are_printed_and_not_obeyed_and_a_long_table_loses_no_row(tex, tmp_path):
    (tmp_path / "secret.tex").write_text("OBEYED")
    names = [*SIGNS, "怒り", "u\u0308ber", *(f"row{number}" for number in range(90))]
    table = Table("signs", [Column(SIGNS[0], names), Column("Number", range(len(names)))])

    text = tex(latex.floats("signs", table, " ".join(SIGNS)), packages="booktabs")

    lines = [line.split() for line in text.splitlines()]
    shown = {line[-1]: "".join(line[:-1]) for line in lines if line[1:]}
    assert [shown[str(n)] for n in range(len(SIGNS)) if n not in (2, 7, 9)] == [
        name.replace(" ", "") for n, name in enumerate(SIGNS) if n not in (2, 7, 9)
    ]
    assert shown["9"].endswith("5cbye")
    assert shown["10"] == "[U+6012][U+308A]"
    assert {name for name in shown.values() if name.startswith("row")} == set(names[-90:])
    assert "OBEYED" not in text


def test_a_hostile_reports_tables_figures_and_references_compile(tex, tmp_path):
    Result(hostile()).save(tmp_path / "out", pdf=True)
    tables = sorted((tmp_path / "out/tables").glob("*.tex"))
    figures = [path.stem for path in (tmp_path / "out/figures").glob("*.svg")]
    every_key = re.findall(r"@\w+\{(\w+),", references.bibtex(references._entries()))
    (tmp_path / "all.bib").write_text(references.bibtex(every_key))

    text = tex(
        "".join(rf"\input{{out/tables/{path.name}}}\clearpage" + "\n" for path in tables)
        + "".join(rf"\includegraphics{{out/figures/{name}.pdf}}\par" + "\n" for name in figures)
        + r"\nocite{*}\bibliographystyle{plain}\bibliography{all}"
    )

    assert f"Table {len(tables)}:" in text
    assert "Confidence (%)" in text
    assert f"[{len(every_key)}]" in text


def test_a_pdf_names_the_signs_that_no_font_has(caplog):
    with canvas.styled(), caplog.at_level(logging.WARNING):
        figure = canvas.blank(1)
        figure.suptitle("гнев θυμός")
        first = canvas.to_pdf(figure)
        assert not caplog.text
        assert b"/Type3" not in first
        figure.suptitle("\U0003134a")
        canvas.to_pdf(figure)

    assert "\U0003134a, so a PDF figure shows boxes" in caplog.text


def test_exactly_the_methods_that_were_used_are_cited():
    always = {"miller1974", "guo2017"}
    assert cited("boaw-svm") == always | {"schuller2016", "schmitt2017", "cortes1995"}
    assert cited("mel-gru", "whisper-svm") == always | {
        *("wagner2018", "cho2014", "radford2023", "cortes1995")
    }
    assert cited("mel-gru", classes=()) == {"miller1974", "lin1989", "wagner2018", "cho2014"}


def test_features_that_were_replaced_are_not_cited():
    keys = cited("whisper-svm", features=["egemaps"])

    assert "eyben2016" in keys
    assert "radford2023" not in keys


def test_the_saved_bibliography_holds_what_the_page_lists(tmp_path, monkeypatch):
    monkeypatch.setattr("paravox.report.page.draw", lambda evaluation: ())

    page = Result(evaluation(())).save(tmp_path).read_text("utf-8")

    keys = re.findall(r"@\w+\{(\w+),", (tmp_path / "references.bib").read_text())
    assert {"lin1989", "miller1974", "kittler1998"} <= set(keys)
    assert f"to cite: {', '.join(keys)}." in page


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_each_source_in_the_catalog_has_its_entry(system):
    keys = references.of_source(system.source)

    assert len(keys) == len(re.findall(r"\b(?:19|20)\d\d\b", system.source))
    assert references.bibtex(keys).count("@") == len(set(keys))


def test_a_users_estimator_cites_scikit_learn_and_no_source_of_ours(voices):
    own = paravox.System("my SVM", "egemaps", LinearSVC())

    result = paravox.evaluate(paravox.load_corpus(voices, "style"), own, folds=2)

    keys = references.cited(result.findings) - {"guo2017"}
    assert keys == {"pedregosa2011", "eyben2016", "miller1974"}
