"""Files written by other people's tools. The lengths are those that FFmpeg or libsndfile decode."""

import numpy as np
import pytest

from paravox.audio import Recording
from paravox.corpus import Clip
from tests.sounds import read


@pytest.fixture
def real(shared):
    return lambda name: Clip(name, shared / "formats" / "audio" / name)


@pytest.mark.parametrize(
    ("name", "rate", "frames", "peak"),
    [
        ("count_16bit.wav", 44100, 121052, 0.58),
        ("float32.wav", 44100, 441, 0.8),
        ("float64_extensible.wav", 48000, 480, 0.8),
        ("rf64.wav", 44100, 4410, 0.705),
        ("rifx.wav", 44100, 4410, 0.705),
        ("alaw.wav", 44100, 4410, 0.003),
        ("mulaw.wav", 44100, 4410, 0.003),
        ("common_voice.mp3", 48000, 114048, 0.207),
        ("piped.wav", 44100, 27648, None),
        ("vorbis.ogg", 44100, 128180, None),
        ("stereo.sph", 8000, 8000, None),
        ("mono.opus", 8000, 4043, None),
        ("voice_memo.m4a", 48000, 49152, None),
        ("no_duration.webm", 48000, 1224000, None),
        ("flac_in.ogg", 44100, 133632, None),
        ("music.amr", 8000, 126720, None),
        ("iphone.caf", 16000, 112000, None),
        ("android.3gp", 8000, 54880, None),
        ("android_packed.3gp", 8000, 54240, None),
    ],
)
def test_each_format_has_its_known_length_and_peak(real, name, rate, frames, peak):
    clip = real(name)

    result = read(clip, rate=None)

    assert (result.rate, len(result.samples)) == (rate, frames)
    assert peak is None or abs(result.samples).max() == pytest.approx(peak, abs=0.005)
    assert Recording.of(clip).seconds() == pytest.approx(frames / rate, abs=0.03)
    second_half = read(Clip(name, clip.path, frames // 2 / rate), rate=None)
    np.testing.assert_array_equal(second_half.samples, result.samples[frames // 2 :])


@pytest.mark.parametrize(
    "ending", ["_8bit.wav", "_24bit.wav", "_32bit.wav", "_stereo.wav", ".aiff", ".flac"]
)
def test_one_recording_reads_the_same_in_each_encoding(real, ending):
    expected = read(real("count_16bit.wav"), rate=None).samples

    samples = read(real(f"count{ending}"), rate=None).samples

    np.testing.assert_allclose(samples, expected, atol=0.009 if "8bit" in ending else 0.0005)


def test_the_channels_of_a_sphere_file_stay_apart(real):
    channels = [read(real("stereo.sph"), rate=None, channel=c).samples for c in (0, 1)]

    assert [abs(samples).max() for samples in channels] == pytest.approx([0.488, 0.732], abs=0.001)
