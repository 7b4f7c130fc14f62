from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from matplotlib import colormaps  # noqa: E402
from safetensors.torch import load_file, save_file  # noqa: E402

from paravox.features import Feature, columns, compute, resolve  # noqa: E402
from paravox.features.encoders.deepspectrum import SIDE, draw  # noqa: E402
from paravox.features.encoders.graph import compiled  # noqa: E402
from paravox.features.encoders.pooling import CHUNK_S, chunk_bounds  # noqa: E402
from tests.devices import needs_gpu  # noqa: E402
from tests.features.encoders.tiny import POOLED, save  # noqa: E402


def pooled(frames_by_layer):
    layers = [frames_by_layer[layer][0].numpy() for layer in POOLED]
    return np.concatenate([[frames.mean(axis=0), frames.std(axis=0)] for frames in layers]).ravel()


def by_transformers(model, expansions, inputs):
    """Return the pooled states and units from the model's own forward pass."""
    units = []
    for module in expansions:
        module.register_forward_hook(lambda _, __, out: units.append(torch.nn.GELU()(out)))
    states = model(inputs, output_hidden_states=True).hidden_states[1:]
    return pooled(states), pooled(units)


@pytest.mark.parametrize("bands", [80, 128])
def test_whisper_equals_transformers_on_a_clip_that_fills_its_window(
    tmp_path, noise, encode, bands
):
    encoder = save("whisper", tmp_path, max_source_positions=50, num_mel_bins=bands).model.encoder
    log_mel = transformers.WhisperFeatureExtractor(bands, chunk_length=1)
    inputs = log_mel(noise, sampling_rate=16000, return_tensors="pt").input_features
    states, units = by_transformers(encoder, [layer.fc1 for layer in encoder.layers], inputs)

    assert encode(tmp_path, noise) == pytest.approx(states, abs=1e-4)
    assert encode(f"{tmp_path}:units", noise) == pytest.approx(units, abs=1e-4)


@pytest.mark.parametrize("kind", ["wav2vec2", "hubert", "wavlm"])
@pytest.mark.parametrize("large", [False, True])
def test_the_wav2vec2_family_equals_transformers(tmp_path, noise, encode, kind, large):
    layout = {"do_stable_layer_norm": large, "feat_extract_norm": "layer" if large else "group"}
    model = save(kind, tmp_path, conv_bias=True, **layout).base_model
    prepare = transformers.Wav2Vec2FeatureExtractor(do_normalize=large)
    prepare.save_pretrained(tmp_path)
    inputs = prepare(noise, sampling_rate=16000, return_tensors="pt").input_values
    expansions = [layer.feed_forward.intermediate_dense for layer in model.encoder.layers]
    states, units = by_transformers(model, expansions, inputs)

    assert encode(tmp_path, noise) == pytest.approx(states, abs=1e-4)
    assert encode(f"{tmp_path}:units", noise) == pytest.approx(units, abs=1e-4)


@needs_gpu
@pytest.mark.parametrize("kind", ["whisper", "wav2vec2", "hubert", "wavlm", "resnet"])
def test_a_gpu_gives_the_vector_that_the_cpu_gives(tmp_path, noise, encode, kind):
    save(kind, tmp_path)
    on_cpu = encode(tmp_path, noise)

    ((on_gpu,),) = compute(noise, 16000, [resolve(Feature(str(tmp_path)))], "cuda")

    assert np.linalg.norm(on_gpu - on_cpu) < 0.01 * np.linalg.norm(on_cpu)


def test_weight_norm_is_read_under_its_old_names_too(tmp_path, noise, encode):
    save("wav2vec2", tmp_path)
    expected = encode(tmp_path, noise)
    weights = load_file(tmp_path / "model.safetensors")
    stem = "wav2vec2.encoder.pos_conv_embed.conv."
    for old, new in (("weight_g", "original0"), ("weight_v", "original1")):
        weights[stem + old] = weights.pop(f"{stem}parametrizations.weight.{new}")
    save_file({name: array.clone() for name, array in weights.items()}, tmp_path / "old")
    (tmp_path / "old").replace(tmp_path / "model.safetensors")

    assert np.array_equal(encode(tmp_path, noise), expected)


def test_columns_name_the_layer_the_place_and_the_statistic(tmp_path, noise, encode):
    save("whisper", tmp_path)
    names = columns(resolve(Feature(f"{tmp_path}:units")))

    assert len(set(names)) == len(encode(f"{tmp_path}:units", noise)) == 5 * 2 * 12
    assert names[11:13] == ("layer2_units[11]_mean", "layer2_units[0]_stddev")
    assert names[-1] == "layer6_units[11]_stddev"


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2"])
def test_a_long_clip_is_pooled_over_all_of_its_chunks(tmp_path, noise, encode, kind):
    save(kind, tmp_path)
    first = np.tile(noise, CHUNK_S)
    second = 0.2 * np.sin(np.arange(len(first), dtype=np.float32))
    halves = np.array([encode(tmp_path, half).reshape(5, 2, -1) for half in (first, second)])
    means, deviations = halves[:, :, 0], halves[:, :, 1]

    whole = encode(tmp_path, np.r_[first, second]).reshape(5, 2, -1)

    assert whole[:, 0] == pytest.approx(means.mean(axis=0), abs=1e-5)
    total_variance = np.square(deviations).mean(axis=0) + means.var(axis=0)
    assert whole[:, 1] == pytest.approx(np.sqrt(total_variance), abs=1e-5)


def test_trimming_keeps_pauses_and_a_tenth_of_a_second_at_each_end(noise):
    pause = np.zeros(16000, np.float32)
    signal = np.r_[pause, noise, pause, noise, noise / 1000]

    bounds = compiled(chunk_bounds, np.int64)

    assert bounds(signal).tolist() == [16000 - 1600, 64000 + 1600]
    assert bounds(noise[:5001]).tolist() == [0, 5001]


def test_chunks_are_as_few_and_as_equal_as_can_be():
    bounds = compiled(lambda samples: chunk_bounds(samples, 1000), np.int64)

    for length in (999, 1000, 1001, *np.random.default_rng(0).integers(320, 9000, 30)):
        signal = np.ones(length, np.float32)
        chunks = np.array_split(signal, -(-length // 1000))
        assert np.diff(bounds(signal)).tolist() == [len(chunk) for chunk in chunks]


@pytest.mark.parametrize("kind", ["whisper", "wavlm", "resnet"])
def test_the_shortest_clip_a_click_and_silence_give_finite_vectors(tmp_path, noise, encode, kind):
    save(kind, tmp_path)
    click = np.eye(1, 16000, dtype=np.float32)[0]

    for signal in (noise[:960], click, click[::-1], 0 * click):
        assert np.isfinite(encode(tmp_path, signal)).all()


@pytest.mark.parametrize("kind", ["whisper", "hubert"])
def test_threads_that_share_an_encoder_get_their_own_clips_vectors(tmp_path, noise, encode, kind):
    save(kind, tmp_path)
    signals = [noise[start:] for start in range(0, 12000, 500)]

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda signal: encode(tmp_path, signal), signals))

    assert np.array_equal(together, [encode(tmp_path, signal) for signal in signals])


def test_the_picture_has_time_across_and_mel_frequency_upwards_in_magma():
    time_s = np.arange(32000) / 16000
    tones = np.sin(2 * np.pi * np.where(time_s < 1, 1000, 4000) * time_s).astype(np.float32)

    picture = np.asarray(draw(tones)).astype(int)

    # 1, 4 and 8 kHz are 1000, 2146 and 2840 mel.
    brightest_rows = picture.sum(axis=2).argmax(axis=0)[[40, 190]]
    assert brightest_rows == pytest.approx(SIDE * (1 - np.array([1000, 2146]) / 2840), abs=3)
    darkest, brightest = colormaps["magma"]([0.0, 1.0], bytes=True)[:, :3]
    assert picture[0, 40] == pytest.approx(darkest, abs=2)
    assert picture[brightest_rows[0], 40] == pytest.approx(brightest, abs=2)


def test_deepspectrum_equals_the_pooling_layer_of_transformers(tmp_path, noise, encode):
    model = save("resnet", tmp_path).resnet
    prepare = transformers.ConvNextImageProcessorPil(size=64, image_mean=[0.1, 0.2, 0.3])
    prepare.save_pretrained(tmp_path)
    expected = model(**prepare(draw(noise), return_tensors="pt")).pooler_output.ravel().numpy()

    assert encode(tmp_path, noise) == pytest.approx(expected, abs=1e-5)
    assert len(columns(resolve(Feature(str(tmp_path))))) == 16
