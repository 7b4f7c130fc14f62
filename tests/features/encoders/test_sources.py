import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("torch")
pytest.importorskip("transformers")

import huggingface_hub

from paravox.errors import InputError
from paravox.features import Feature, feature_set, resolve
from paravox.features.encoders import sources
from tests.features.encoders.tiny import save

COMMIT = "0123456789" * 4


@pytest.fixture(autouse=True)
def hub_cache(tmp_path, monkeypatch):
    """An empty cache of the hub, and no network."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def folder(tmp_path):
    save("whisper", tmp_path / "model")
    return tmp_path / "model"


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_hub_name_is_pinned_to_its_commit_and_works_offline(hub_cache, folder, noise, encode):
    repository = hub_cache / "models--someone--tiny"
    shutil.copytree(folder, repository / "snapshots" / COMMIT)
    (repository / "snapshots" / COMMIT / "preprocessor_config.json").write_text("{}")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)

    pinned = feature_set("someone/tiny:units").pin()

    assert pinned == feature_set(pinned).pin() == f"someone/tiny@{COMMIT}:units"
    assert np.array_equal(encode(pinned, noise), encode(f"{folder}:units", noise))


def test_a_model_that_cannot_be_fetched_says_how_to_work_offline():
    with pytest.raises(InputError, match=r"someone/absent.*could not be downloaded.*name a folder"):
        feature_set("someone/absent").pin()


def test_a_folder_is_pinned_to_its_place_and_its_content(folder, monkeypatch, noise, encode):
    monkeypatch.chdir(folder.parent)
    pinned, vector = feature_set("model").pin(), encode("model", noise)
    assert pinned.startswith(f"{folder.resolve()}@")

    save("whisper", folder)
    assert feature_set(pinned).pin() == pinned

    save("whisper", folder, seed=1)
    assert feature_set(pinned).pin() != pinned
    assert not np.allclose(encode("model", noise), vector)


def test_a_misspelt_name_gets_the_nearest_one():
    with pytest.raises(InputError, match="Did you mean 'whisper-small'"):
        resolve(Feature("whisper-smal"))


def test_a_config_cannot_name_code(tmp_path, noise, encode):
    save("wav2vec2", folder := tmp_path / "model")  # A kind that transformers builds.
    expected = encode(folder, noise)
    (folder / "planted.py").write_text("raise SystemExit('imported')")
    edit_config(
        folder,
        auto_map={"AutoModel": "planted.Model", "AutoConfig": "planted.Config"},
        architectures=["planted.Model"],
        attn_implementation="someone/kernel",
        _attn_implementation="someone/kernel",
    )

    assert np.array_equal(encode(folder, noise), expected)


def _cut_weights(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "There is no folder"),
        (lambda folder: (folder / "config.json").unlink(), "config.json cannot be read"),
        (lambda folder: (folder / "config.json").write_text("[1"), "not a JSON object"),
        (lambda folder: edit_config(folder, model_type="bert"), "type is 'bert'"),
        (lambda folder: edit_config(folder, encoder_layers=10**9), "at most 128 layers"),
        (lambda folder: edit_config(folder, d_model="wide"), "does not give the sizes"),
        (lambda folder: edit_config(folder, encoder_layers=15), r"lacks weights.*layers\.8"),
        (lambda folder: edit_config(folder, d_model=16), "no usable whisper model"),
        (_cut_weights, "no usable whisper model"),
        (
            lambda folder: (folder / "model.safetensors").rename(folder / "pytorch_model.bin"),
            "has no model.safetensors",
        ),
    ],
)
def test_a_broken_folder_is_refused_with_the_cause(folder, noise, encode, damage, message):
    damage(folder)

    with pytest.raises(InputError, match=message):
        encode(folder, noise)


def test_an_image_network_has_no_units(tmp_path):
    save("resnet", tmp_path)

    with pytest.raises(InputError, match="image network"):
        feature_set(f"{tmp_path}:units").pin()


def test_naming_an_encoder_and_its_columns_does_not_import_torch(folder):
    script = (
        "import sys; from paravox.features import Feature, columns, resolve;"
        "print(len(columns(resolve(Feature(sys.argv[1])))), 'torch' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", script, folder]).split() == [
        b"80",
        b"False",
    ]


def test_weights_in_shards_give_the_same_vector(folder, tmp_path, noise, encode):
    save("whisper", tmp_path / "unused").save_pretrained(tmp_path / "shards", max_shard_size="9kB")

    assert len(list(tmp_path.glob("shards/*.safetensors"))) > 2
    assert np.array_equal(encode(tmp_path / "shards", noise), encode(folder, noise))


def test_an_index_cannot_name_files_elsewhere(folder, noise, encode):
    (folder / "model.safetensors").rename(folder.parent / "outside.safetensors")
    index = {"weight_map": {"any": "../outside.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))

    with pytest.raises(InputError, match="its own folder"):
        encode(folder, noise)


def test_a_whole_processor_says_whether_to_normalise(tmp_path, noise, encode):
    import transformers

    save("wav2vec2", tmp_path, conv_bias=True, feat_extract_norm="layer")
    earlier, normalised = feature_set(str(tmp_path)).pin(), encode(tmp_path, noise)
    (vocabulary := tmp_path / "vocab.json").write_text('{"<pad>": 0}')
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(vocabulary))
    transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(tmp_path)
    assert not (tmp_path / "preprocessor_config.json").exists()

    raw = encode(tmp_path, noise)

    assert not np.allclose(raw, normalised, atol=1e-3)
    # A model that was saved when that file went unread keeps its encoder, and its scores.
    assert feature_set(earlier).pin() == earlier
    sources.checkpoint.cache_clear()
    assert sources.checkpoint(earlier).preprocessing == {}
    (tmp_path / "processor_config.json").unlink()
    extractor.save_pretrained(tmp_path)
    assert np.array_equal(encode(tmp_path, noise), raw)
