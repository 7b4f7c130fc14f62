import os
import signal
import threading
import time

import numpy as np
import pytest
import soundfile

from paravox import errors
from paravox.audio import Recording
from paravox.corpus import Clip
from paravox.errors import InputError
from tests.sounds import read

av = pytest.importorskip("av")

RATE = 16000


def sweep(seconds):
    time = np.arange(seconds * RATE) / RATE
    return (0.5 * np.sin(2 * np.pi * (100 + 500 * time / seconds) * time)).astype(np.float32)


def encoded(path, samples, codec, *, options=None, codec_options=None):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, RATE, options=codec_options, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return Clip(path.name, path)


@pytest.mark.parametrize(
    ("name", "codec", "tolerance"),
    [("a.m4a", "alac", 1e-4), ("a.mka", "flac", 1e-4), ("a.m4a", "aac", 0.05)],
)
def test_segments_are_found_early_and_late_in_a_phone_format(tmp_path, name, codec, tolerance):
    samples = sweep(36)
    clip = encoded(tmp_path / name, samples, codec, codec_options={"aac_coder": "fast"})

    for start in (1.25, 33.5):
        segment = read(Clip(name, clip.path, start, start + 1)).samples
        expected = samples[int(start * RATE) :][:RATE]
        np.testing.assert_allclose(segment, expected, atol=tolerance)
    assert Recording.of(clip).seconds() == pytest.approx(36, abs=0.07)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.webm", "libopus"), ("a.wma", "wmav2"), ("a.caf", "alac")]
)
def test_a_late_segment_is_not_shifted_by_the_codecs_delay(tmp_path, name, codec):
    samples = np.zeros(33 * RATE, np.float32)
    samples[31 * RATE + 8000] = 0.9
    clip = encoded(tmp_path / name, samples, codec, codec_options={"b": "32000"})

    click = abs(read(clip).samples).argmax()
    click_in_segment = abs(read(Clip(name, clip.path, 31, 32)).samples).argmax()

    assert 31 * RATE + click_in_segment == pytest.approx(click, abs=RATE / 1000)


def test_sound_that_ends_before_the_picture_is_not_cut_off(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        sound = container.add_stream("aac", RATE, layout="mono")
        picture = container.add_stream("mpeg4", 1, width=16, height=16)
        for _ in range(45):
            container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")))
        frame = av.AudioFrame.from_ndarray(sweep(2)[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        container.mux(picture.encode(None) + sound.encode(frame) + sound.encode(None))

    samples = read(Clip("a.mkv", tmp_path / "a.mkv")).samples

    assert len(samples) == pytest.approx(2 * RATE, abs=2048)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.m4a", "aac", {}),
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("a.webm", "libopus", {}),
        ("a.caf", "adpcm_ima_qt", {}),
        ("a.avi", "pcm_s16le", {}),
    ],
)
def test_a_cut_off_phone_recording_is_named(tmp_path, name, codec, options):
    clip = encoded(tmp_path / name, sweep(3), codec, options=options)
    assert len(read(clip).samples) == pytest.approx(3 * RATE, abs=1024)

    os.truncate(clip.path, clip.path.stat().st_size * 2 // 3)

    with pytest.raises(InputError, match=rf"^{name}: .*(cut off|damaged)"):
        read(clip)


def test_an_mp3_of_variable_rate_and_no_length_is_read_to_its_end(tmp_path):
    # From the loud start, libsndfile guesses a fraction of the length, and would stop there.
    samples = np.zeros(10 * RATE, np.float32)
    samples[:RATE] = np.random.default_rng(0).uniform(-0.5, 0.5, RATE)
    variable = {"flags": "qscale", "global_quality": "236"}
    path = tmp_path / "a.mp3"
    clip = encoded(path, samples, "libmp3lame", options={"write_xing": "0"}, codec_options=variable)
    assert soundfile.info(path).duration < 5

    assert len(read(clip).samples) == pytest.approx(10 * RATE, abs=2000)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("list.m4a", "ffconcat version 1.0\nfile other.aac\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_does_not_open_other_files(tmp_path, name, script):
    encoded(tmp_path / "other.aac", sweep(1), "aac")
    (tmp_path / name).write_text(script)
    with av.open(tmp_path / name) as unguarded:
        assert unguarded.streams.audio

    with pytest.raises(InputError, match="not audio in a known format"):
        read(Clip(name, tmp_path / name))


def test_without_the_extra_the_message_gives_the_install_command(tmp_path, monkeypatch):
    clip = encoded(tmp_path / "a.m4a", sweep(1), "aac")
    monkeypatch.setattr(errors, "installed", lambda module: False)

    with pytest.raises(InputError, match=r"^a\.m4a: .*pip install .*\[media\]"):
        read(clip)


@pytest.mark.parametrize("variable", [{}, {"flags": "qscale", "global_quality": "236"}])
def test_an_mp3_inside_a_wav_is_read_to_its_end(tmp_path, variable):
    samples = np.zeros(10 * RATE, np.float32)
    samples[:RATE] = np.random.default_rng(0).uniform(-0.5, 0.5, RATE)
    clip = encoded(tmp_path / "a.wav", samples, "libmp3lame", codec_options=variable)

    assert len(read(clip).samples) == pytest.approx(10 * RATE, abs=2000)


def test_a_voc_of_many_blocks_holds_only_its_samples(tmp_path):
    with av.open(tmp_path / "a.voc", "w") as container:
        stream = container.add_stream("pcm_s16le", RATE, layout="mono")
        for block in sweep(2).reshape(10, 1, -1):
            frame = av.AudioFrame.from_ndarray(block, "flt", "mono")
            frame.rate = RATE
            container.mux(stream.encode(frame))

    np.testing.assert_allclose(Recording(tmp_path / "a.voc").read().samples, sweep(2), atol=1e-4)


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.wma", "wmav2")])
def test_joined_phone_recordings_are_refused(tmp_path, name, codec):
    one = encoded(tmp_path / name, sweep(1), codec, codec_options={"b": "32000"}).path.read_bytes()

    with pytest.raises(InputError, match=r"joined end to end|covers only"):
        Recording(one * 2).read()


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mka", "flac")])
def test_a_gap_in_the_timestamps_is_silence(tmp_path, name, codec):
    # 2 s of sound, 30 s in which nothing was recorded, and 3 s with a click at 34.5 s of the file.
    samples = np.zeros(5 * RATE, np.float32)
    samples[round(4.5 * RATE)] = 0.9
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        for packet in stream.encode(frame) + stream.encode(None):
            if packet.pts is not None and packet.pts * packet.time_base >= 2:
                packet.pts = packet.dts = packet.pts + int(30 / packet.time_base)
            container.mux(packet)

    for start in (0, 20, 31.5, 34):  # Decoded from the start, or reached by seeking.
        found = Recording(tmp_path / name, start=start).read().samples
        assert start + abs(found).argmax() / RATE == pytest.approx(34.5, abs=0.002)
        assert start + len(found) / RATE == pytest.approx(35, abs=0.03)


def test_a_tag_need_not_be_utf8(tmp_path):
    content = encoded(tmp_path / "a.mka", sweep(1), "flac").path.read_bytes()
    assert b"Lavf" in content

    assert len(Recording(content.replace(b"Lavf", b"caf\xe9")).read().samples) == RATE


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.flac", "flac")])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_no_interrupt_is_lost_while_decoding(tmp_path, request, name, codec, number):
    recording = Recording(encoded(tmp_path / name, sweep(3), codec).path.read_bytes())
    before = signal.signal(number, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(number, before))

    def decode_until_after(timer):
        timer.start()
        while timer.is_alive():
            recording.read()
        time.sleep(0.01)

    for delay_s in np.linspace(0.001, 0.01, 12):
        with pytest.raises(KeyboardInterrupt):
            decode_until_after(threading.Timer(delay_s, signal.raise_signal, [number]))
