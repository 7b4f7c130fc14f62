"""The report in real Chromium, opened from a local file."""

from dataclasses import replace

import pytest

from paravox.api.result import Result
from paravox.evaluation.results import AuditIssue
from tests.report.evaluations import HOSTILE, across_corpora, evaluation, hostile

PHONE_PX, A4_TEXT_PX = 375, 688
EVALUATIONS = {
    "usual": evaluation,
    "hostile": hostile,
    "corpora": across_corpora,
    "one system": lambda: evaluation(("no", "yes"), ("one-svm",), speakers=3, positive="yes"),
    "ratings": lambda: evaluation((), ("a-gru", "fusion"), boards=("devel", "test"), epochs=250),
    "no labels": lambda: evaluation(boards=(), importance=None),
    "large": lambda: evaluation(
        [f"class number {n}" for n in range(40)],
        [*(f"a-long-named-{n}-svm" for n in range(14)), "fusion"],
        speakers=500,
        clips=2000,
        audit=[AuditIssue("caution", "clipped", "Clipped.", [f"{n}.wav" for n in range(100_000)])],
    ),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    saved = {}

    def path(name):
        if name not in saved:
            saved[name] = Result(EVALUATIONS[name]()).save(tmp_path_factory.mktemp("report"))
        return saved[name]

    return path


@pytest.fixture
def page(browser):
    # Without the page's own policy, so that escaping alone has to hold.
    page = browser.new_page(bypass_csp=True, offline=True)
    yield page
    page.close()


def unfold(page, path, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")


def cells(page, caption):
    table = page.locator("figure.table", has_text=caption).first
    return [row.split() for row in table.locator("tr").all_inner_texts()]


def test_hostile_text_runs_nothing_fetches_nothing_and_is_shown(page, report):
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    unfold(page, report("hostile"), 800)

    assert [url for url in requests if not url.startswith("data:")] == [report("hostile").as_uri()]
    assert page.evaluate("window.ran") is None
    assert page.locator("script, img, #ran").count() == 0
    shown = page.locator("#errors tbody th").all_text_contents()
    assert shown[:6] == HOSTILE[:6]
    assert shown[6] == "tab\tbell\\x07\nline\\u202e"


@pytest.mark.parametrize("name", EVALUATIONS)
def test_it_fits_a_phone_and_a_sheet_of_paper(page, report, name):
    unfold(page, report(name), PHONE_PX)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_PX

    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT_PX, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == A4_TEXT_PX

    text = page.inner_text("body")
    assert "contains file names and speaker ids" in text
    assert not {"nan", "None", "inf"} & set(text.split())
    assert report(name).stat().st_size < 500_000


def test_what_is_folded_away_is_printed(page, report):
    page.goto(report("usual").as_uri())
    choice = page.get_by_text("C = 0.01").first
    assert not choice.evaluate("cell => cell.checkVisibility()")

    page.emulate_media(media="print")

    assert choice.evaluate("cell => cell.checkVisibility()")


def test_every_figure_is_a_file_and_finds_its_own_parts(page, report):
    unfold(page, report("ratings"), 800)

    files = {path.name for path in (report("ratings").parent / "figures").iterdir()}
    assert page.locator("svg").count() == len(files - {"scores.svg"}) == 7
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(one => one.id)")
    used = page.evaluate("[...document.querySelectorAll('use')].map(one => one.href.baseVal)")
    assert len(ids) == len(set(ids))
    assert used
    assert {link[1:] for link in used} <= set(ids)


def test_recalls_are_those_of_the_predictions(page, report):
    predictions = Result(evaluation()).predictions
    correct = predictions.truth == predictions.prediction
    recalls = 100 * correct.groupby([predictions.truth, predictions.system]).mean()

    unfold(page, report("usual"), 800)

    (_, _, *systems), *rows, _ = cells(page, "Recall of each class")
    assert systems == ["fusion", "one-svm", "two-svm", "shortcut"]
    assert rows == [
        [name, "40", *(f"{recalls[name, system]:.1f}" for system in systems)]
        for name in ("calm", "sad", "angry")
    ]


def test_devel_stands_beside_test_and_is_called_optimistic(page, report):
    boards = EVALUATIONS["ratings"]().results.scoreboards

    unfold(page, report("ratings"), 800)

    header, fusion, *_ = cells(page, "devel beside test")
    assert header == ["System", "devel", "optimistic", "test"]
    assert fusion[1::4] == [f"{board.row('fusion').score.value:.3f}" for board in boards]


def test_each_held_out_corpus_stands_beside_its_score_within(page, report):
    one, other, _ = (
        board.row("fusion").score.value for board in across_corpora().results.scoreboards
    )

    unfold(page, report("corpora"), 800)

    _, compared, alone = cells(page, "on each held-out corpus")
    expected = [f"{100 * one:.1f}", f"{100 * other:.1f}", f"{100 * (one - other):+.1f}"]
    assert (compared[0], compared[1:10:4], alone[-3]) == (HOSTILE[0], expected, "–")
    assert page.locator("script, img, #ran").count() == 0


def test_a_notebook_shows_the_report_in_a_frame(page):
    whole = evaluation(boards=())
    result = Result(replace(whole, results=replace(whole.results, label=HOSTILE[1])))

    page.set_content(result._repr_html_())

    assert page.locator("body > *").count() == 1
    assert page.frame_locator("iframe").locator("h1 em").inner_text() == HOSTILE[1]


def test_a_worse_system_has_a_negative_difference(page, report):
    unfold(page, report("usual"), 800)

    shortcut = next(row for row in cells(page, "paired by speaker") if row[0] == "shortcut")
    rows = evaluation().results.primary
    gap = rows.row("shortcut").score.value - rows.row("fusion").score.value
    assert (gap < 0, shortcut[5]) == (True, f"{100 * gap:.1f}")
