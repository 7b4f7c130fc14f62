import os
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from paravox import audio
from paravox.audio import Recording
from paravox.corpus import Clip
from paravox.errors import InputError
from tests.sounds import from_array, read


def sweep(seconds, rate):
    """No stretch of it equals another, so a misplaced segment shows."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (100 + 1500 * time / seconds) * time)).astype(np.float32)


def saved(path, samples, rate, **options):
    soundfile.write(path, samples, rate, **options)
    return Clip(path.name, path)


def part(clip, start, end):
    return Clip(clip.file, clip.path, start, end)


def patch(clip, offset, replacement):
    with clip.path.open("r+b") as file:
        file.seek(offset)
        file.write(replacement)


def test_resampling_keeps_a_tone_and_removes_what_16_khz_cannot_hold(tmp_path):
    time = np.arange(44100) / 44100
    both = 0.4 * np.sin(2 * np.pi * 440 * time) + 0.4 * np.sin(2 * np.pi * 12000 * time)

    result = read(saved(tmp_path / "a.wav", both, 44100, subtype="FLOAT"))

    assert (result.rate, result.original_rate, result.samples.dtype) == (16000, 44100, np.float32)
    expected = 0.4 * np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)
    np.testing.assert_allclose(result.samples[500:-500], expected[500:-500], atol=1e-4)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_every_route_gives_the_same_values(tmp_path, rate, channels):
    frames = 600_000  # More than one block.
    pcm = np.random.default_rng(0).integers(-32768, 32768, (frames, channels), dtype=np.int16)
    alone = saved(tmp_path / "alone.wav", pcm, rate)
    padded = saved(tmp_path / "padded.wav", np.pad(pcm, [(rate, 999), (0, 0)]), rate)
    segment = part(padded, 1.0, 1.0 + frames / rate)

    expected = read(alone).samples

    assert abs(expected).max() <= 1
    np.testing.assert_array_equal(read(segment).samples, expected)
    np.testing.assert_array_equal(np.concatenate(list(Recording.of(segment).blocks())), expected)
    np.testing.assert_array_equal(from_array(pcm, rate).samples, expected)
    np.testing.assert_array_equal(from_array(pcm / 32768, rate).samples, expected)


def test_channels_are_averaged_unless_one_is_chosen(tmp_path):
    clip = saved(tmp_path / "a.wav", np.tile([0.5, 0.25], (100, 1)), 8000)

    assert set(read(clip, rate=None).samples) == {0.375}
    assert set(read(clip, rate=None, channel=1).samples) == {0.25}
    assert Recording.of(clip).probe() == audio.Header(rate=8000, channels=2, seconds=0.0125)
    with pytest.raises(InputError, match="no channel 2"):
        read(clip, channel=2)


@pytest.mark.parametrize(
    ("format_", "subtype", "tolerance"),
    [
        ("FLAC", "PCM_16", 0),
        ("WAV", "GSM610", 0),  # libsndfile cannot seek in it.
        ("OGG", "VORBIS", 0),
        ("MP3", "MPEG_LAYER_III", 1e-6),
    ],
)
def test_a_segment_is_that_stretch_of_the_whole(tmp_path, format_, subtype, tolerance):
    clip = saved(tmp_path / "a", sweep(40, 8000), 8000, format=format_, subtype=subtype)
    whole = read(clip, rate=None).samples

    for start, end in [(0, 0.5), (2.125, 3), (33.375, 35), (39.75, 40)]:
        segment = read(part(clip, start, end), rate=None).samples
        expected = whole[int(start * 8000) : int(end * 8000)]
        np.testing.assert_allclose(segment, expected, rtol=0, atol=tolerance)


def test_a_segment_must_lie_within_its_file_but_for_rounding(tmp_path):
    clip = saved(tmp_path / "a.wav", sweep(2, 16000), 16000)

    assert len(read(part(clip, 1, 2.01)).samples) == 16000
    assert Recording.of(part(clip, 0.5, None)).seconds() == 1.5
    for start, end in [(2, None), (1, 3), (500, 1500)]:
        with pytest.raises(InputError, match=r"^a\.wav \(.*ends at 2\.000 s"):
            read(part(clip, start, end))


@pytest.mark.parametrize(
    "format_", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "CAF", "NIST", "FLAC", "OGG", "MP3"]
)
def test_a_cut_off_file_is_named(tmp_path, format_):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 80000)
    clip = saved(tmp_path / "cut", noise, 16000, format=format_)
    assert len(read(clip).samples) == 80000

    os.truncate(clip.path, clip.path.stat().st_size * 3 // 4)

    with pytest.raises(InputError, match=r"^cut: .*(cut off|damaged)"):
        read(clip)
    with pytest.raises(InputError, match=r"^cut: .*(cut off|damaged)"):
        list(Recording.of(clip).blocks())


@pytest.mark.parametrize("size", [0xFFFF_FFFF, 0x7FFF_FFFF, 0x7FFF_F000, 0x8000_0000, 0])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    clip = saved(tmp_path / "piped.wav", sweep(1, 16000), 16000)
    expected = read(clip).samples
    patch(clip, 4, struct.pack("<I", min(size + 36, 0xFFFF_FFFF)))
    patch(clip, 40, struct.pack("<I", size))

    np.testing.assert_array_equal(read(clip).samples, expected)


def test_a_wrong_outer_size_is_no_cut(tmp_path):
    clip = saved(tmp_path / "a.wav", sweep(1, 16000), 16000)
    patch(clip, 4, struct.pack("<I", clip.path.stat().st_size))  # A common slip: 8 too many.

    assert len(read(clip).samples) == 16000


def test_a_header_that_covers_only_the_start_is_refused(tmp_path):
    clip = saved(tmp_path / "a.wav", sweep(1, 16000), 16000)
    os.truncate(clip.path, 10_000_000)

    with pytest.raises(InputError, match="covers only 32,044 of its 10,000,000 bytes"):
        read(clip)


def claim_flac_frames(clip, frames):
    (word,) = struct.unpack(">Q", clip.path.read_bytes()[18:26])  # The length is its low 36 bits.
    patch(clip, 18, struct.pack(">Q", word >> 36 << 36 | frames))


def test_a_flac_without_a_length_is_read_to_its_end(tmp_path):
    clip = saved(tmp_path / "a.flac", sweep(1, 16000), 16000)
    expected = read(clip).samples
    claim_flac_frames(clip, 0)

    np.testing.assert_array_equal(read(clip).samples, expected)
    np.testing.assert_array_equal(read(part(clip, 0.5, None)).samples, expected[8000:])
    assert Recording.of(clip).seconds() == 1
    with pytest.raises(InputError, match="segment"):
        read(part(clip, 2, 3))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_sample_that_is_no_number_is_located(tmp_path, bad):
    samples = np.column_stack([sweep(1, 8000)] * 2)
    samples[2000, 1] = bad

    with pytest.raises(InputError, match=r"^a\.wav: a sample at 0\.250 s is NaN or infinite"):
        read(saved(tmp_path / "a.wav", samples, 8000, subtype="FLOAT"))


def test_channels_that_cancel_are_refused_but_each_can_be_read(tmp_path):
    tone = sweep(1, 16000)
    clip = saved(tmp_path / "a.wav", np.column_stack([tone, -0.9 * tone]), 16000, subtype="FLOAT")

    with pytest.raises(InputError, match="cancel"):
        read(clip)
    np.testing.assert_array_equal(read(clip, channel=0).samples, tone)


def test_a_dead_channel_does_not_count_as_cancelling(tmp_path):
    tone = sweep(1, 16000)
    clip = saved(tmp_path / "a.wav", np.column_stack([tone, 0 * tone]), 16000, subtype="FLOAT")

    np.testing.assert_array_equal(read(clip).samples, tone / 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "folder"),
        (lambda path: path.write_text("<html>Not found</html>" * 50), "not audio"),
        (lambda path: soundfile.write(path, np.zeros(0), 8000), "no samples"),
    ],
)
def test_what_is_no_recording_gets_a_message(tmp_path, make, message):
    make(tmp_path / "a.au")

    with pytest.raises(InputError, match=rf"^a\.au: .*{message}"):
        read(Clip("a.au", tmp_path / "a.au"))


@given(
    format_=st.sampled_from(["WAV", "FLAC", "AIFF", "OGG", "CAF", "AU"]),
    offset=st.integers(0, 80),
    junk=st.binary(min_size=1, max_size=4),
)
def test_a_damaged_header_gives_samples_or_a_message(tmp_path_factory, format_, offset, junk):
    clip = saved(tmp_path_factory.getbasetemp() / "junk", sweep(0.2, 8000), 8000, format=format_)
    patch(clip, offset, junk)

    try:
        outcome = abs(read(clip).samples).max() <= 1
    except InputError as error:
        outcome = str(error).startswith("junk: ")
    assert outcome


def hours_of_silence(path, hours, rate):
    """A sparse file, which takes no room on disk."""
    clip, size = saved(path, np.zeros(1), rate), hours * 3600 * rate * 2
    patch(clip, 4, struct.pack("<I", size + 36))
    patch(clip, 40, struct.pack("<I", size))
    os.truncate(path, size + 44)
    return clip


def test_a_recording_too_long_to_hold_streams_and_seeks(tmp_path):
    clip = hours_of_silence(tmp_path / "day.wav", 16, 1000)

    tracemalloc.start()
    with pytest.raises(InputError, match=r"16\.0 hours.*--window"):
        read(clip)
    samples = sum(map(len, Recording.of(clip).blocks(rate=None)))
    segment = read(part(clip, 50_000, 50_002))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert (samples, len(segment.samples)) == (16 * 3600 * 1000, 32000)
    assert peak_bytes < 10e6


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory the Linux way")
def test_absurd_headers_are_refused_under_a_memory_cap(tmp_path):
    names = ["slow.wav", "fast.wav", "days.wav", "days.flac", "hours.flac"]
    slow, fast, days, days_flac, hours_flac = (
        saved(tmp_path / name, sweep(10, 16000), 16000) for name in names
    )
    patch(slow, 24, struct.pack("<II", 1, 2))  # At 16 kHz, it would fill 10 GB.
    patch(fast, 24, struct.pack("<II", 2_000_000_000, 4_000_000_000))
    patch(days, 40, struct.pack("<I", 4_000_000_000))
    claim_flac_frames(days_flac, 2**36 - 1)
    claim_flac_frames(hours_flac, 3 * 3600 * 16000)
    script = """
import pathlib, resource, sys
from paravox import errors, audio
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 200_000_000,) * 2)
for name in sys.argv[1:]:
    try:
        audio.Recording(pathlib.Path(name), name).read()
    except errors.InputError as error:
        print(error)
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script, *names], cwd=tmp_path, text=True
    )

    causes = ["rate of 1 Hz", "rate of 2000000000 Hz", "cut off", "1,193.0 hours", "cut off"]
    for line, name, cause in zip(output.splitlines(), names, causes, strict=True):
        assert line.startswith(name)
        assert cause in line
