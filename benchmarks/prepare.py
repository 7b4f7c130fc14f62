"""Turn a published corpus into the folder that the benchmarks and the manual's results read.

    python -m benchmarks.prepare NAME DOWNLOAD

It writes mono FLAC files and their tables to $PARAVOX_DATA/corpora/NAME. Recordings are found at
any depth of DOWNLOAD, and their labels are read from their names.
"""

import argparse
import re
from pathlib import Path

import pandas as pd
import soundfile

from benchmarks.common import CORPORA
from paravox import read_inputs
from paravox.audio import Recording

GENDERS = {"f": "female", "m": "male"}


def found(download, pattern):
    """Return the path and the named fields of each file whose name fits."""
    matches = ((path, re.fullmatch(pattern, path.name)) for path in sorted(download.rglob("*")))
    rows = [{"source": path, "stem": path.stem} | m.groupdict() for path, m in matches if m]
    if not rows:
        raise SystemExit(f"{download} has no file named like {pattern}")
    return pd.DataFrame(rows)


def valence(emotions, high, medium):
    return emotions.map(lambda one: "high" if one == high else "medium" if one in medium else "low")


def emodb(download):
    names = found(download, r"(?P<actor>\d\d)(?P<sentence>[ab]\d\d)(?P<code>[WLEAFTN])\w\.wav")
    emotions = ["anger", "boredom", "disgust", "fear", "happiness", "sadness", "neutral"]
    emotion = names.code.map(dict(zip("WLEAFTN", emotions, strict=True)))
    is_woman = names.actor.isin(["08", "09", "13", "14", "16"])
    table = names[["source", "sentence"]].assign(
        file="wav/" + names.stem,
        speaker="s" + names.actor,
        emotion=emotion,
        gender=is_woman.map({True: "female", False: "male"}),
        valence=valence(emotion, "happiness", ["neutral", "boredom"]),
    )
    return {"labels": table}


def ravdess(download):
    names = found(download, r"03-01-0(?P<code>\d)-0(?P<force>\d)-\d\d-\d\d-(?P<actor>\d\d)\.wav")
    names = names.drop_duplicates("stem")  # Some copies hold each file twice.
    emotions = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised"]
    emotion = names.code.map(dict(zip("12345678", emotions, strict=True)))
    table = names[["source"]].assign(
        file="Actor_" + names.actor + "/" + names.stem,
        speaker="Actor_" + names.actor,
        emotion=emotion,
        gender=(names.actor.astype(int) % 2).map({0: "female", 1: "male"}),
        intensity=names.force.map({"1": "normal", "2": "strong"}),
        valence=valence(emotion, "happy", ["neutral", "calm", "surprised"]),
    )
    return {"labels": table}


def donateacry(download):
    """The cleaned set gives the cries. Uploads with its tags that it left out are not cries."""
    upload = r"(?P<speaker>.+)-(?P<time>\d{10,})-[\d.]+-(?P<sex>[fm])-(?P<age>\d\d)-"
    cries = found(download, upload + r"\w\w\.wav")
    cries["folder"] = cries.source.map(lambda path: path.parent.name)
    others = found(download, upload + r"(hu|bu|bp|dc|ch|ti)\.(3gp|caf)").assign(folder="not_cry")
    others = others[~(others.speaker + others.time).isin(cries.speaker + cries.time)]
    others = others[~others.source.map(Path.read_bytes).duplicated(keep=False)]
    names = pd.concat([cries, others], ignore_index=True)
    ages = {"04": "0-4w", "48": "4-8w", "26": "2-6m", "72": "7-24m", "22": "over_2y"}
    table = names[["source", "speaker"]].assign(
        file=names.folder + "/" + names.stem,
        age=names.age.map(ages),
        gender=names.sex.map(GENDERS),
        platform=names.time.map(lambda time: "ios" if len(time) == 10 else "android"),
    )
    is_cry = names.folder != "not_cry"
    return {
        "labels": table.assign(reason=names.folder)[is_cry],
        "detection": table.assign(sound=is_cry.map({True: "cry", False: "not_cry"})),
    }


def emotiontts(download):
    names = found(download, r"(?P<speaker>(ne|em)[a-z])00(?P<code>[0-3])0[1-5]\.wav")
    emotions = {"0": "neutral", "1": "happiness", "2": "anger", "3": "sadness"}
    is_woman = names.speaker.str[2] <= "e"
    table = names[["source", "speaker"]].assign(
        file=names.speaker + "/" + names.stem,
        emotion=names.code.map(emotions),
        gender=is_woman.map({True: "female", False: "male"}),
    )
    return {"labels": table}


def als(download):
    names = found(download, r"(?P<person>\d{3})_(?P<vowel>[ai])\.wav")
    folder = names.source.map(lambda path: path.parent.name)
    table = names[["source", "vowel"]].assign(
        file=folder + "/" + names.stem,
        speaker=folder + names.person,
        group=folder.map({"ALS": "als", "HC": "control"}),
    )
    return {"labels": table}


READERS = {read.__name__: read for read in (emodb, ravdess, donateacry, emotiontts, als)}


def prepare(name, download, folder):
    tables, rate = READERS[name](download), 8000 if name == "donateacry" else 16000
    clips = pd.concat(tables.values()).drop_duplicates("file")
    for clip, file in zip(read_inputs(list(clips.source)).clips, clips.file, strict=True):
        (path := folder / f"{file}.flac").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, Recording.of(clip).read(rate).samples, rate, "PCM_16")
    for stem, table in tables.items():
        table = table.assign(file=table.file + ".flac").drop(columns="source").set_index("file")
        table.sort_index().to_csv(folder / f"{stem}.csv")
        print(f"{folder / stem}.csv: {len(table)} clips of {table.speaker.nunique()} speakers")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=READERS)
    parser.add_argument("download", type=Path)
    given = parser.parse_args()
    if (folder := CORPORA / given.name).exists():
        parser.error(f"{folder} exists already. Remove it to make it again.")
    prepare(given.name, given.download, folder)
