"""Fuzz the parsers with atheris: each input must end in a result or an `InputError`.

    python fuzz/run.py [--seconds 30] [TARGET...]

Any other error, a slow input or too much memory stops a target, and leaves the input in
`fuzz/finds`. Turn it into a test. `--replay FILE TARGET` runs one such input again.
"""

import argparse
import io
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import atheris
import numpy as np
import soundfile

os.environ["HF_HUB_OFFLINE"] = "1"  # A damaged model may name any encoder.
with atheris.instrument_imports(include=["paravox"]):
    from paravox.audio import Recording
    from paravox.corpus import load_corpus, read_predictions
    from paravox.errors import InputError

FINDS = Path(__file__).parent.resolve() / "finds"
MODEL = FINDS.parents[1] / "tests/inference/models/format-1-svms.paravox"
MOST_MB, MOST_SECONDS_EACH = 2048, 10
NEXT_FILE = b"\x1e"  # An input holds all of a target's files, with this between them.


class Target(NamedTuple):
    read: Callable[[], object]  # From the working folder.
    names: tuple[str, ...]
    seeds: Callable[[], list[bytes]]


def text_target(read, files, *more_seeds):
    seeds = [NEXT_FILE.decode().join(files.values()), *more_seeds]
    return Target(read, tuple(files), lambda: [seed.encode() for seed in seeds])


def corpus(source, label=None):
    return lambda: load_corpus(source, label, keep_missing=True)


@cache
def frozen_model():
    from paravox.inference import file

    text, arrays = file.unpack(MODEL)
    return text, {name: array for name, array in arrays.items() if name != file.CHECKSUM}


def read_model():
    from paravox import load_model

    load_model("m.paravox")


def read_description():
    """Give the description a right checksum, so that what lies behind that check is reached."""
    from paravox.inference.file import pack

    text = Path("description").read_bytes().decode(errors="replace")
    Path("m.paravox").write_bytes(pack(text, frozen_model()[1]))
    read_model()


def read_audio():
    with suppress(InputError):
        Recording(Path("audio")).read()
    Recording(Path("audio").read_bytes(), start=0.02, end=0.05).read()


def audio_seeds():
    """Each format plain and with tags, and the outlines of those that only FFmpeg writes."""
    id3, ape = b"ID3\3\0\0\0\0\0\1x", b"APETAGEX\xd0\7\0\0\x20" + bytes(10) + b"\xa0" + bytes(8)
    tags = id3 + ape * 2 + b"LYRICSBEGINLYRICS200LIST\2\0\0\0abTAG"
    seeds = [
        b"\0\0\0\x08ftyp\0\0\0\x08moov",
        bytes.fromhex("3026b275a1dcab8c47a9cf118ee400c00c205365"),
    ]
    for name in ("WAV", "RF64", "W64", "AIFF", "AU", "CAF", "NIST", "VOC", "FLAC", "OGG", "MP3"):
        soundfile.write(file := io.BytesIO(), np.sin(np.arange(600)) / 2, 8000, format=name)
        seeds += [file.getvalue(), file.getvalue() + tags, id3 + file.getvalue()]
    return seeds


TARGETS = {
    "table": text_target(
        corpus("t.csv"),
        {"t.csv": "file,start,end,channel,speaker,split,label\na.wav,0,1,0,01,train,x\n"},
        'Title\n"path";"from";"to";"rater";"label"\na;0,5;1;1;3\na;0,5;1;2;NA\n',
        'wav\ttext\toffset_ms\tdur\tspk\nC:\\x\\a.wav\t"Well\t0:01\t1\tP-1\n/y/b\tno"\t1\t-1\tp1\n',
        "file start_sample end_sample side partition\na.wav 0 800 A Test1\na.wav 1 80 B test2\n",
    ),
    "arff": text_target(
        lambda: read_predictions("p.arff"),
        {
            "p.arff": "@relation r\n@attribute name string\n@attribute prediction {a,'b c'}\n"
            "@attribute score_a numeric\n@attribute 'score_b c' numeric\n@data\n'a.wav',a,0.6,0.4\n"
        },
        "system,file,start,end,fold,a,b\ns,a.wav,0,1,1,0.25,0.75\n",
    ),
    "kaldi": text_target(
        corpus(".", "emo"),
        {
            "wav.scp": "r a.wav\nq b.wav\n",
            "segments": "u r 0 1 0\nv q 0.5 -1\n",
            "reco2file_and_channel": "r a A\nq b 2\n",
            "utt2spk": "u s\nv t\n",
            "utt2emo": "u joy\n",
            "spk2gender": "s f\n",
        },
    ),
    "audformat": text_target(
        corpus(".", "emotion"),
        {
            "db.yaml": "schemes: {speaker: {labels: p}}\nsplits: {a: {type: test}}\n"
            "misc_tables: {p: {levels: {speaker: int}, split_id: a}}\n"
            "tables: {f: {columns: {speaker: {scheme_id: speaker}}}, e: {split_id: a}}\n",
            "db.p.csv": "speaker,age\n3,31\n",
            "db.f.csv": "file,speaker\na.wav,3\n",
            "db.e.csv": "file,start,end,emotion\na.wav,0 days,0 days 00:00:01,joy\n",
        },
    ),
    "manifest": text_target(
        corpus("supervisions.jsonl"),
        {
            "supervisions.jsonl": '{"recording_id":"r","start":0,"duration":1,"channel":[0,1]}\n',
            "recordings.jsonl": '{"id":"r","sources":[{"type":"file","channels":[0,1],'
            '"source":"a"}]}',
        },
        '{"u": {"wav": {"file": "a.wav", "start": 0, "stop": 1}, "label": ["x"]}}',
        '{"train": [{"audio": "a.wav", "offset": 1e-1, "duration": null}], "test": []}',
    ),
    "annotations": text_target(
        corpus(".", "*"),
        {
            "a.txt": "0\t1,5\tjoy\n\\\t1\t2\n",
            "b.rttm": "SPEAKER b 1 0.5 1 <NA> <NA> ann <NA> <NA>\n",
            "a.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n'
            '<exists>\n1\n"IntervalTier"\n"mood"\n0\n2\n1\n0\n2\n"calm"\n',
        },
    ),
    "audio": Target(read_audio, ("audio",), audio_seeds),
    "model": Target(read_model, ("m.paravox",), lambda: [MODEL.read_bytes()]),
    "description": Target(read_description, ("description",), lambda: [frozen_model()[0].encode()]),
}


def fuzz(name: str, seconds: int, replay: Path | None, folder: Path) -> None:
    target = TARGETS[name]

    def one_input(content: bytes) -> None:
        parts = content.split(NEXT_FILE, len(target.names) - 1)
        for file, part in zip(target.names, [*parts, *[b""] * len(target.names)], strict=False):
            Path(file).write_bytes(part)
        with suppress(InputError):
            target.read()

    seeds, work = folder / "seeds", folder / "inside/work"  # Readers look one folder up.
    seeds.mkdir()
    work.mkdir(parents=True)
    os.chdir(work)
    logging.disable()
    for channels, file in enumerate(("b.wav", "a.wav"), 1):
        soundfile.write(file, np.zeros((16000, channels)), 8000)
    with atheris.instrument_imports(include=["paravox.inference", "paravox.systems"]):
        for number, seed in enumerate(target.seeds()):
            (seeds / str(number)).write_bytes(seed)
            one_input(seed)
    limits = [f"-max_total_time={seconds}", f"-timeout={MOST_SECONDS_EACH}"]
    limits += [f"-rss_limit_mb={MOST_MB}", f"-artifact_prefix={FINDS}/{name}-", "-verbosity=0"]
    atheris.Setup([sys.argv[0], *limits, "-print_final_stats=1", str(replay or seeds)], one_input)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--replay", type=lambda name: Path(name).resolve())
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.folder:
        fuzz(*options.targets, options.seconds, options.replay, options.folder)
    FINDS.mkdir(exist_ok=True)
    failed = []
    for name in options.targets or TARGETS:  # libFuzzer ends the process that it runs in.
        print(f"Fuzzing {name}", flush=True)
        with TemporaryDirectory() as folder:
            own = [name, f"--seconds={options.seconds}", f"--folder={folder}"]
            own += [f"--replay={options.replay}"] if options.replay else []
            if subprocess.run([sys.executable, __file__, *own], check=False).returncode:
                failed.append(name)
    print(f"Finds in: {', '.join(failed)}" if failed else "No finds.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
