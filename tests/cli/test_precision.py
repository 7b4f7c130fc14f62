"""`--precision` reaches the encoder, the cache and the saved model."""

import numpy as np
import pandas as pd
import pytest

import paravox
from paravox.evaluation.prepare import prepare
from paravox.options import TrainOptions, pick
from paravox.runtime import Runtime
from tests.features.encoders.planted import write_whisper


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_whisper(tmp_path_factory.mktemp("encoder"))


def test_extract_is_float32_unless_asked_and_the_cache_keeps_both(
    command, encoder, table, tmp_path
):
    def values(*options):
        output = tmp_path / "features.parquet"
        assert (
            command("extract", table.file[0], "--features", encoder, "-o", output, *options)[0] == 0
        )
        return pd.read_parquet(output).filter(like="layer").to_numpy()

    rounded, usual = values("--precision", "int8"), values()

    assert np.array_equal(usual, values("--precision", "float32", "--no-cache"))
    assert 0 < np.abs(rounded - usual).max() < 0.1


@pytest.mark.parametrize(
    ("device", "precision", "int8"),
    [("cpu", None, True), ("cpu", "float32", False), ("cuda", None, False), ("cuda", "int8", True)],
)
def test_systems_are_int8_on_a_cpu_and_float32_on_a_gpu(encoder, voices, device, precision, int8):
    given = {"precision": precision, "settings": {"whisper-svm.features": encoder}}
    corpus, options = paravox.load_corpus(voices, "style"), pick(TrainOptions, given)

    _, recipe = prepare([corpus], "whisper-svm", options, Runtime(device=device))

    assert recipe.systems[0].features[0].name.endswith(":int8") == int8


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_saved_model_keeps_its_precision(command, encoder, voices, tmp_path, precision):
    system = "--systems", "whisper-lda", "--set", f"whisper-lda.features={encoder}"
    options = "--label", "style", "--precision", precision, "-o", tmp_path / "model"
    assert command("train", voices, *system, *options)[0] == 0

    (member,) = paravox.load_model(tmp_path / "model").saved.ensemble.members

    assert member.system.features[0].name.endswith(":int8") == (precision == "int8")
    assert (":int8" in command("info", tmp_path / "model")[1]) == (precision == "int8")


@pytest.mark.parametrize(
    ("precision", "message"), [("half", "Give float32 or int8"), ("int8", "is for Whisper")]
)
def test_a_precision_that_cannot_be_had_is_refused(command, table, precision, message):
    status, _, messages = command("extract", table.file[0], "--precision", precision)

    assert status == 2
    assert message in messages
