"""A file is read to the end of its audio or refused, whatever follows what its header announces."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from paravox.audio import Recording, sndfile
from paravox.errors import InputError

RATE = 16000
FORMATS = ["WAV", "RF64", "W64", "AIFF", "AU", "CAF", "FLAC", "OGG", "OPUS", "MP3"]
PICTURE = np.random.default_rng(1).bytes(70_000)


def noise(seconds):
    return np.random.default_rng(0).uniform(-0.3, 0.3, round(seconds * RATE))


def encoded(samples, format_, rate=RATE, **options):
    if format_ == "OPUS":
        format_, options = "OGG", {"subtype": "OPUS"}
    soundfile.write(file := io.BytesIO(), samples, rate, format=format_, **options)
    return file.getvalue()


@pytest.fixture(params=["file", "bytes"])
def seconds(request, tmp_path):
    def read(content):
        (tmp_path / "a").write_bytes(content)
        source = content if request.param == "bytes" else tmp_path / "a"
        return len(Recording(source, "a").read().samples) / RATE

    return read


def id3(content):
    size = bytes(len(content) >> shift & 0x7F for shift in (21, 14, 7, 0))
    return b"ID3\3\0\0" + size + content


def ape(content, header):
    def border(flags):
        return b"APETAGEX" + struct.pack("<4I8x", 2000, len(content) + 32, 1, flags)

    return border(0xA000_0000) * header + content + border(0x8000_0000 * header)


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content


ID3_V1 = b"TAG" + b"Title".ljust(125)


@pytest.mark.parametrize("format_", [*FORMATS, "VOC"])
@pytest.mark.parametrize(("first_s", "second_s"), [(1, 1), (2, 0.2), (0.2, 2)])
def test_joined_files_are_refused(seconds, format_, first_s, second_s):
    with pytest.raises(InputError, match=r"^a: .*(joined end to end|covers only)"):
        seconds(encoded(noise(first_s), format_) + encoded(noise(second_s), format_))


@pytest.mark.parametrize("format_", ["MP3", "FLAC", "OGG"])
def test_a_file_joined_to_itself_behind_tags_is_refused(seconds, format_):
    one = encoded(noise(1), format_)
    with pytest.raises(InputError, match=r"joined end to end"):
        seconds(one + ID3_V1 + id3(PICTURE) + one)


def without_length(mp3):
    """Drop the first frame, which notes the length."""
    return mp3[mp3.index(mp3[:2], 100) :]


def test_mp3_frames_after_the_counted_ones_are_refused(seconds):
    whole = encoded(noise(2), "MP3")
    with pytest.raises(InputError, match="covers only"):
        seconds(whole + without_length(whole))


def test_mp3s_of_two_rates_and_no_length_are_refused(seconds):
    constant = {"bitrate_mode": "CONSTANT", "compression_level": 0.5}
    parts = [without_length(encoded(noise(2), "MP3", rate, **constant)) for rate in (16000, 44100)]
    with pytest.raises(InputError, match=r"covers only|change midway|damaged|\[media\]"):
        seconds(b"".join(parts))


@pytest.mark.parametrize("covered_s", [0.01, 0.5, 2.95])
@pytest.mark.parametrize("outer_size_too", [False, True])
@pytest.mark.parametrize(
    "samples",
    [
        noise(3),
        noise(3) / 3000,
        noise(3).round(1) * 1.25,
        np.r_[noise(0.5), [0] * 39_500, noise(1)],
    ],
    ids=["loud", "faint", "low bytes zero", "after a pause"],
)
def test_a_stale_wav_header_is_refused(seconds, samples, covered_s, outer_size_too):
    wav, size = bytearray(encoded(samples, "WAV")), 2 * round(covered_s * RATE)
    wav[40:44] = struct.pack("<I", size)
    if outer_size_too:
        wav[4:8] = struct.pack("<I", size + 36)

    with pytest.raises(InputError, match=rf"covers only {size + 44:,} of .* -ignore_length 1"):
        seconds(bytes(wav))


@pytest.mark.parametrize("format_", FORMATS)
def test_sound_added_after_a_file_is_refused(seconds, format_):
    one = encoded(noise(1), format_)
    added = one[len(one) // 2 :] * 8 if format_ in ("OGG", "OPUS") else PICTURE
    with pytest.raises(InputError, match=r"covers only|joined end to end"):
        seconds(one + added)


@pytest.mark.parametrize("format_", [name for name in FORMATS if name != "W64"])
@pytest.mark.parametrize(
    "after",
    [
        ID3_V1,
        id3(PICTURE),
        ape(PICTURE, header=True) + ID3_V1,
        ape(PICTURE, header=False),
        b"LYRICSBEGIN" + b"la " * 2000 + b"006011LYRICS200" + ID3_V1,
        bytes(100_000),
        b"\r\n",
    ],
    ids=["ID3v1", "ID3v2", "APE", "APE footer", "lyrics", "zeros", "newline"],
)
def test_tags_and_padding_are_no_cause(seconds, format_, after):
    assert seconds(encoded(noise(1), format_) + after) == 1


@pytest.mark.parametrize("format_", ["MP3", "FLAC"])
def test_a_tag_may_open_a_file(seconds, format_):
    one = encoded(noise(1), format_)

    assert seconds(id3(PICTURE) + one) == 1
    with pytest.raises(InputError, match="joined end to end"):
        seconds((id3(PICTURE) + one) * 2)


@pytest.mark.parametrize("filler", [b"", b"\0", b"x"])
def test_chunks_of_any_size_may_follow_a_wav(seconds, filler):
    art = chunk(b"id3 ", PICTURE * 80)
    after = chunk(b"LIST", b"INFOISFT\1\0\0\0x") + filler + art + chunk(b"_PMX", PICTURE)

    assert seconds(encoded(noise(1), "WAV") + after) == 1


@pytest.mark.parametrize("format_", ["WAV", "RF64", "W64", "AIFF", "AU", "NIST"])
def test_a_few_missing_samples_are_no_cut_but_a_tenth_of_a_second_is(seconds, format_):
    whole = encoded(noise(4), format_)

    assert seconds(whole[:-18]) == 4 - 9 / RATE
    with pytest.raises(InputError, match="cut off"):
        seconds(whole[:-3200])


def test_a_git_lfs_pointer_is_named(seconds):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 32044\n"
    with pytest.raises(InputError, match=r"Git LFS pointer.*git lfs pull"):
        seconds(pointer.encode())


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="counts descriptors the Linux way")
@pytest.mark.parametrize("on_windows", [False, True])
def test_no_descriptor_stays_open(tmp_path, monkeypatch, on_windows):
    if on_windows:  # There, libsndfile's closing never frees the descriptor.
        file = sndfile._ForwardFile
        monkeypatch.setattr(sndfile, "_ForwardFile", lambda fd, **_: file(fd, closefd=False))
    monkeypatch.setattr(sndfile, "_NEEDS_OWN_DESCRIPTOR", not on_windows)
    (tmp_path / "good").write_bytes(encoded(noise(0.1), "WAV"))
    (tmp_path / "empty").write_bytes(encoded(noise(0), "WAV"))
    before = len([*Path("/proc/self/fd").iterdir()])

    for _ in range(20):
        Recording(tmp_path / "good").read()
        with pytest.raises(InputError, match="no samples"):
            Recording(tmp_path / "empty").read()

    assert len([*Path("/proc/self/fd").iterdir()]) <= before


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("format_", "at", "junk"), [("AIFF", 38, b"\x7f"), ("W64", 54, struct.pack("<Q", 2**62 + 8))]
)
def test_a_header_that_points_outside_the_file_prints_no_traceback(
    seconds, capfd, format_, at, junk
):
    content = encoded(noise(0.1), format_)

    with pytest.raises(InputError, match=r"^a: "):
        seconds(content[:at] + junk + content[at + len(junk) :])
    assert "Traceback" not in capfd.readouterr().err
