"""The manual's way from a published corpus gives the tables and samples behind its results."""

import numpy as np
import pandas as pd
import pytest
import soundfile

from benchmarks.prepare import READERS, prepare


@pytest.mark.parametrize("name", READERS)
def test_the_tables_come_back_from_the_published_names(name, shared, tmp_path):
    corpus = shared / "corpora" / name
    for path in corpus.rglob("*.flac"):
        published = tmp_path / path.relative_to(corpus).with_suffix(".wav")
        published.parent.mkdir(exist_ok=True)
        if name == "donateacry":
            published.with_suffix(".3gp").write_text(path.name)
        if path.parent.name != "not_cry":
            published.touch()

    for stem, table in READERS[name](tmp_path).items():
        made = table.drop(columns="source").assign(file=table.file + ".flac").set_index("file")
        used = pd.read_csv(corpus / f"{stem}.csv", index_col="file")[made.columns]
        assert made.to_dict("index") == used.to_dict("index")


def test_audio_at_the_right_rate_keeps_its_samples(tmp_path):
    samples = np.random.default_rng(0).integers(-32768, 32768, 8000, dtype=np.int16)
    soundfile.write(tmp_path / "08b02Ta.wav", samples, 16000)

    prepare("emodb", tmp_path, tmp_path / "made")

    (row,) = pd.read_csv(tmp_path / "made/labels.csv").itertuples()
    assert (row.speaker, row.emotion, row.gender) == ("s08", "sadness", "female")
    assert np.array_equal(soundfile.read(tmp_path / "made" / row.file, dtype="int16")[0], samples)
