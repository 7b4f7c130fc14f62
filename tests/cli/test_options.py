"""Each option reaches the work that it steers."""

import json
import os
import shlex
import subprocess
import sys

import pandas as pd
import pytest
import typer.main

from paravox.cli import COMMANDS, make_app

NAMES = [command.__name__ for command in COMMANDS]


@pytest.fixture
def evaluate(command, table, tmp_path):
    """Evaluate a quick system on `table`. Return `results.json`, or the error's message."""

    def run(options, status=0, table=table):
        table.to_csv(tmp_path / "labels.csv", index=False)
        fixed = tmp_path / "labels.csv", "-o", tmp_path / "out", "--systems", "egemaps-svm"
        found, _, messages = command("evaluate", *fixed, "--label", "style", *shlex.split(options))
        assert found == status, messages
        return messages if status else json.loads((tmp_path / "out/results.json").read_text())

    return run


def test_set_changes_a_setting_and_the_command_is_recorded(evaluate):
    results = evaluate("--folds 2 --set egemaps-svm.C=0.5,2")
    assert results["systems"][0]["settings"]["C"] == [0.5, 2]
    assert results["command"].startswith("paravox evaluate ")
    assert results["command"].endswith("--set egemaps-svm.C=0.5,2")


def test_jobs_change_no_score_and_the_seed_is_recorded(evaluate):
    one, two = (evaluate(f"--folds 2 --seed 3 --no-cache --jobs {jobs}") for jobs in (1, 2))
    assert one["scoreboards"] == two["scoreboards"]
    assert one["seed"] == 3


def test_by_and_positive_add_their_scores(evaluate, table):
    sites = table.assign(site=["north" if name < "voice04" else "south" for name in table.speaker])
    row = evaluate("--folds 2 --by site --positive tense", table=sites)["scoreboards"][0]["rows"][0]
    assert [(one["name"], one["clips"]) for one in row["by"]] == [("north", 36), ("south", 36)]
    assert "sensitivity" in row["others"]


def test_unit_chooses_between_speakers_and_clips(evaluate, table):
    patients = table.assign(style=["ill" if name < "voice04" else "well" for name in table.speaker])
    for option, unit, cases in (("", "speaker", 6), ("--unit clip", "clip", 72)):
        board = evaluate(option, table=patients)["scoreboards"][0]
        assert (board["unit"], sum(map(sum, board["rows"][0]["confusion"]))) == (unit, cases)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set egemaps-svm.C", "gives no value"),
        ("--set egemaps-svm.C=1 --set egemaps-svm.c=2", "egemaps-svm.c is given 2 times"),
        ("--set egemaps-svm.depth=3", "no setting 'depth'"),
        ("--unlabelled {folder}", "would go unused"),
        ("--jobs 0", "--jobs is 0"),
        ("--device gpu", "Give cpu, cuda or cuda:N"),
        ("--device cuda:99", "cuda"),
        ("--unit file", "no unit 'file'"),
    ],
)
def test_a_wrong_option_is_an_input_error(evaluate, voices, options, message):
    assert message in evaluate(options.format(folder=voices.parent / "wav"), status=2)


def test_the_cache_goes_where_it_is_told_or_nowhere(command, table, tmp_path):
    arguments = "extract", table.file[0], "--features", "gemaps", "--cache"
    assert command(*arguments, tmp_path / "unused", "--no-cache")[0] == 0
    assert command(*arguments, tmp_path / "used")[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["used"]


def test_a_name_cannot_steer_the_terminal(command, tmp_path):
    pd.DataFrame({"file": ["\x1b[2Ja.wav"]}).to_csv(tmp_path / "clips.csv", index=False)
    status, _, messages = command("extract", tmp_path / "clips.csv", "-o", tmp_path / "out.csv")
    assert status == 2
    assert "\\x1b[2Ja.wav" in messages
    assert "\x1b" not in messages


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help(command, name):
    status, output, _ = command(name, "--help")
    assert status == 0
    assert f" {name} [OPTIONS]" in output
    assert "--jobs" not in output.partition("\nHow it runs:\n")[0]
    assert "list[str]" not in output
    assert "{" not in output.partition("\n")[0]


def test_help_loads_no_numerical_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "paravox", "evaluate", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "torch"}


@pytest.mark.parametrize("name", NAMES)
def test_no_option_that_takes_one_value_takes_two(command, name):
    options = typer.main.get_command(make_app([name])).commands[name].params
    for option in options:
        if option.opts[0].startswith("-") and not (option.multiple or option.is_flag):
            status, _, messages = command(name, option.opts[-1], 1, f"{option.opts[0]}=2")
            assert (status, f"{option.opts[0]} is given 2 times" in messages) == (2, True)


def test_a_list_and_a_flag_may_be_repeated(evaluate):
    results = evaluate("--folds 2 --quiet --quiet --set egemaps-svm.C=2 --systems compare-svm")
    assert {"egemaps-svm", "compare-svm"} <= {system["name"] for system in results["systems"]}


def test_redirected_output_is_utf8_whatever_the_code_page(table, tmp_path):
    table.assign(file=["запись.wav", *table.file[1:]]).to_csv(tmp_path / "t.csv", index=False)
    process = subprocess.run(
        [sys.executable, "-m", "paravox", "check", tmp_path / "t.csv", "--label", "style"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert b"Traceback" not in process.stderr
    assert "запись" in process.stdout.decode()


def test_a_corpus_repeats_only_its_selections_inside_its_quotes(command, voices):
    status, _, messages = command("check", f"{voices} --label speaker --label style")
    assert (status, "--label is given 2 times" in messages) == (2, True)

    selected = f"{voices} --label style --drop speaker=voice01 --drop speaker=voice02"
    assert "Checked 48 clips" in "".join(command("check", selected)[1:])
