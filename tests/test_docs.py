"""The manual's commands and examples work, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import typer.main

import paravox
from paravox.cli import make_app
from paravox.systems.catalog import PRESETS, SYSTEMS
from tests.events.scenes import scene, write_corpus
from tests.sounds import conversation

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# Their commands need real corpora or downloads, and are only parsed.
NOT_RUN = {"accuracy", "benchmarks", "cross-corpus", "encoders", "engine", "recipes", "systems"}
NOT_RUN.add("voice-guide")
NOT_RUN.add("serve")  # tests/server runs this one, beside the service that it starts.
NOT_RUN.add("own-system")  # It has a test of its own.


def blocks(page):
    return re.findall(
        r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def commands(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[1:] for words in lines if words[:1] == ["paravox"]]


@pytest.fixture(scope="module")
def workspace(voices, tmp_path_factory):
    """The files that the pages take for granted, made of synthetic voices."""
    folder = Path(shutil.copytree(voices.parent, tmp_path_factory.mktemp("docs") / "files"))
    table = pd.read_csv(voices).eval("emotion = style")
    for name in ("labels.csv", "test.csv"):
        table.to_csv(folder / name, index=False)
    (folder / "recordings").mkdir()
    for source, name in zip(table.file, ("a.wav", "b.wav", "recordings/c.wav"), strict=False):
        shutil.copy(folder / source, folder / name)
    speech = np.concatenate([soundfile.read(folder / file)[0] for file in table.file[:6]])
    soundfile.write(folder / "interview.wav", speech, 16000)
    sides = [conversation(spans, 7) for spans in ([(1, 2.3), (5, 6.3)], [(3, 4.3)])]
    soundfile.write(folder / "call.wav", np.column_stack(sides), 16000)
    write_corpus(folder, speakers=3)
    (folder / "household").mkdir()
    soundfile.write(folder / "household/knocks.wav", scene(98, 12, ["knock"])[0], 16000)
    soundfile.write(folder / "night.wav", scene(50)[0], 16000)
    corpus = paravox.load_corpus(folder / "labels.csv", "emotion")
    paravox.train(corpus, "compare-svm").save(folder / "emotion.paravox")
    paravox.evaluate(corpus, "egemaps-svm", folds=2).save(folder / "results")
    return folder, speech


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p) and p.stem not in NOT_RUN], ids=lambda p: p.stem
)
def test_a_pages_examples_run_in_order(page, run_page):
    run_page(page)


def test_a_users_own_system_gets_through_repeats_and_a_comparison_to_a_latex_table(run_page):
    names = run_page(ROOT / "docs/guides/own-system.md")

    lines = Path("comparison/tables/scores.tex").read_text("utf-8").splitlines()
    for name, result in (("colour", names["result"]), ("standard", names["standard"])):
        repeats = result.findings.repeats
        mean = np.mean(repeats.row(result.findings.headline).scores)
        assert (repeats.seeds, repeats.folds_differ) == ([0, 1, 2], True)
        assert any(name in line and f"{100 * mean:.1f}" in line for line in lines)


@pytest.fixture
def run_page(workspace, tmp_path, monkeypatch, command):
    """Run a page's examples in a copy of the workspace, and return the names that they leave."""
    folder, speech = workspace
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "files"))

    def run(page):
        names = {"paravox": paravox, "signal": speech}
        for language, block in blocks(page):
            if language == "python":
                exec(block, names)
            for words in commands(block) if language == "sh" else ():
                status, _, messages = command(*words)
                assert status == 0, (words, messages)
        return names

    return run


def test_every_command_in_the_manual_has_known_options():
    lines = [
        words
        for page in PAGES
        for kind, block in blocks(page)
        if kind == "sh"
        for words in commands(block)
    ]
    assert len(lines) > 20
    group = typer.main.get_command(make_app([name for name, *_ in lines]))
    for name, *arguments in lines:
        group.commands[name].make_context(name, arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_pages_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_system_and_preset_is_in_the_manual_and_in_the_list(command):
    manual, listed = (ROOT / "docs/reference/systems.md").read_text("utf-8"), command("systems")[1]
    for name in (*SYSTEMS, *PRESETS):
        assert f"| `{name}`" in manual
        assert f"\n{name}," in listed
