"""Whisper on ONNX Runtime: its 8-bit products, its cached graph, and its twin for a GPU."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from paravox.errors import InputError
from paravox.features import Feature, compute, encoders, feature_set, resolve
from paravox.features.encoders import sources, whisper
from paravox.features.encoders.graph import compiled
from tests.features.encoders.planted import write_whisper


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_whisper(tmp_path_factory.mktemp("whisper"), width=64)


@pytest.fixture
def clips(noise):
    return {
        "usual": noise,
        "loud": np.clip(noise * 50, -1, 1),
        "faint": noise / 3000,
        "shortest": noise[:960],
        "30 s": np.resize(noise, 30 * 16000),
    }


def int8_product(frames, matrix):
    def formula(values):
        return whisper._int8_product(values.op.Reshape(values, [1, *frames.shape]), matrix)

    return compiled(formula, np.float32)(frames.astype(np.float32).ravel())[0]


@pytest.mark.parametrize("part", ["", ":units"])
def test_int8_stays_near_float32_on_this_processor(folder, clips, encode, part):
    for name, clip in clips.items():
        exact, rounded = encode(f"{folder}{part}", clip), encode(f"{folder}{part}:int8", clip)
        assert 0 < np.linalg.norm(rounded - exact) / np.linalg.norm(exact) < 0.05, name


def test_the_largest_bytes_do_not_saturate_on_this_processor():
    signs = np.array([1.0, -1.0])[:, None] * np.ones(256)

    assert int8_product(signs, signs) == pytest.approx(signs @ signs.T, rel=1e-6)


def test_no_processor_can_saturate(folder):
    """Without VNNI, two neighbouring products of bytes are added in 16 bits."""
    import onnx

    op = whisper.Graph()
    checkpoint = sources.checkpoint(sources.pin(str(folder)))
    whisper.encoder(op.input("samples", np.float32, ["n"]), checkpoint, ["states"], int8=True)
    arrays = map(onnx.numpy_helper.to_array, onnx.load_from_string(op.to_bytes()).graph.initializer)
    peaks = [np.abs(array.astype(int)).max() for array in arrays if array.dtype == np.int8]

    assert len(peaks) == 1 + 2 * 4  # The second convolution, and four products in each layer.
    assert 2 * 255 * max(peaks) <= np.iinfo(np.int16).max


def test_a_loud_frame_costs_a_faint_one_no_precision():
    rng = np.random.default_rng(0)
    frames, matrix = rng.normal(size=(3, 64)) * [[1e4], [1e-4], [0]], rng.normal(size=(8, 64))

    errors = np.linalg.norm(int8_product(frames, matrix) - frames @ matrix.T, axis=1)

    assert (errors <= 0.03 * np.linalg.norm(frames @ matrix.T, axis=1)).all()


def test_an_int8_vector_depends_on_its_clip_alone(folder, clips, encode):
    name, signals = f"{folder}:units:int8", [*clips.values()]
    alone = [encode(name, signal) for signal in signals]

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda signal: encode(name, signal), signals[::-1]))
    both = [resolve(Feature(f"{folder}{part}:int8")) for part in ("", ":units")]

    assert np.array_equal(together[::-1], alone)
    assert np.array_equal(compute(signals[0], 16000, both)[1][0], alone[0])
    assert np.array_equal(compute(signals[0], 16000, both, "cuda")[1][0], alone[0])


def test_the_module_for_a_gpu_gives_the_same_values(folder, clips, encode):
    pytest.importorskip("torch")
    from paravox.features.encoders.pytorch import TorchWhisper

    module = TorchWhisper(sources.checkpoint(sources.pin(str(folder))), "cpu")

    for clip in clips.values():
        parts = module(clip)
        assert parts["states"].ravel() == pytest.approx(encode(folder, clip), abs=1e-4)
        assert parts["units"].ravel() == pytest.approx(encode(f"{folder}:units", clip), abs=1e-4)


def test_a_graph_is_prepared_once_unless_it_is_damaged(folder, noise, tmp_path, monkeypatch):
    monkeypatch.setenv("PARAVOX_CACHE", str(tmp_path))
    checkpoint, reads = sources.checkpoint(sources.pin(str(folder))), []
    read = whisper.read_weights
    monkeypatch.setattr(whisper, "read_weights", lambda one: reads.append(one) or read(one))

    def units():
        return whisper.OnnxWhisper(checkpoint, ("units",), int8=True)(noise)["units"]

    first = units()
    assert np.array_equal(units(), first)
    assert len(reads) == 1

    (entry,) = tmp_path.glob("entries/??/*")
    entry.write_bytes(entry.read_bytes()[:-9])
    assert np.array_equal(units(), first)
    assert len(reads) == 2


def test_whisper_needs_and_imports_no_pytorch(folder):
    script = (
        "import sys, numpy as np; from paravox.features import Feature, compute, resolve;"
        "compute(np.ones(999, 'f4'), 16000, [resolve(Feature(sys.argv[1]))]);"
        "print(*sorted({'torch', 'transformers', 'onnxruntime'} & sys.modules.keys()))"
    )

    assert subprocess.check_output([sys.executable, "-c", script, folder]).split() == [
        b"onnxruntime"
    ]
    assert feature_set(str(folder)).needs == feature_set("whisper-small:units").needs == ()
    assert feature_set("wav2vec2").needs == ("torch", "transformers")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_weights_are_read(tmp_path, noise, encode, dtype):
    import ml_dtypes

    path, vectors = write_whisper(tmp_path) / "model.safetensors", []
    halves = {k: v.astype(getattr(ml_dtypes, dtype, dtype)) for k, v in load_file(path).items()}
    for weights in (halves, {name: one.astype(np.float32) for name, one in halves.items()}):
        save_file(weights, path)
        vectors.append(encode(tmp_path, noise))

    assert np.array_equal(*vectors)


def test_only_whisper_has_int8(tmp_path):
    config = '{"model_type": "resnet", "depths": [1], "hidden_sizes": [4]}'
    (write_whisper(tmp_path) / "config.json").write_text(config)
    pytest.importorskip("transformers")

    with pytest.raises(InputError, match="no Whisper model"):
        encoders.Encoder(f"{tmp_path}:int8").pin()


def test_weights_that_change_after_pinning_are_not_cached_under_the_old_name(tmp_path, noise):
    feature = resolve(Feature(str(write_whisper(tmp_path))))
    write_whisper(tmp_path, seed=1)

    with pytest.raises(InputError, match="has changed"):
        compute(noise, 16000, [feature])
