import random

import pytest

import paravox
from paravox.errors import InputError

LISTED = [(1, 2), (0.5, 1.5)]
WHOLE = [(0, None), (0, None)]


@pytest.fixture
def spans(wav, read):
    wav("a.wav", "b.wav")

    def of(header, first, second, **options):
        corpus = read(f"file,{header} / a.wav,{first} / b.wav,{second}", **options)
        return [(clip.start, clip.end) for clip in corpus.clips]

    return of


@pytest.mark.parametrize(
    "header",
    [
        *("start,stop", "Start Time,End Time", "begin,end", "beg,end", "tmin,tmax", "xmin,xmax"),
        *("segment_start,segment_end", "start_sec,end_sec", "begin_time,end_time", "onset,offset"),
        *(
            "start_time,stop_time",
            "UttStart,UttEnd",
            "t_start,t_end",
            "Begin Time (s),End Time (s)",
        ),
    ],
)
def test_plain_names_are_used(spans, header):
    assert spans(header, "1,2", "0.5,1.5") == LISTED


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("offset,duration", "1,1", "0.5,1"),
        ("start_ms,end_ms", "1000,2000", "500,1500"),
        ("Start (ms),Duration (ms)", "1000,1000", "500,1000"),
        ("startMs,dur", "1000,1", "500,1"),
        ("start_sample,end_sample", "8000,16000", "4000,12000"),
        ("start_sec,end_sec,start_ms,end_ms", "1,2,1000,2000", "0.5,1.5,500,1500"),
        ("start,end,word_start,word_end", "1,2,1.1,1.2", "0.5,1.5,1,1.1"),
    ],
)
def test_units_and_durations_are_read_from_the_names(spans, header, first, second):
    assert spans(header, first, second) == LISTED


@pytest.mark.parametrize(
    "header",
    ["from,to", "t0,t1", "in,out", "von,bis", "cry_onset,cry_offset", "von,end", "start,bis"],
)
def test_other_pairs_that_fit_the_files_are_asked_about_until_named(spans, header):
    start, end = header.split(",")

    with pytest.raises(InputError, match=f"'{start}' and '{end}' could be times.*--start none"):
        spans(header, "1,2", "0.5,1.5")
    assert spans(header, "1,2", "0.5,1.5", start=start, end=end) == LISTED
    assert spans(header, "1,2", "0.5,1.5", start="none") == WHOLE


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("from,to", "1000,2000", "500,1500"),
        ("start_frame,end_frame", "100,200", "50,150"),
        ("position,length", "1,1", "0.5,1"),
        ("position,seconds", "1,1", "0.5,1"),
        ("von,bis", "1000,2000", "500,1500"),
        ("first,last", "8000,16000", "4000,12000"),
        ("start_us,end_us", "1000000,2000000", "500000,1500000"),
        ("sentence_start,sentence_end", "1,2", "0.5,1.5"),
        ("start_index,end_index", "8000,16000", "4000,12000"),
        ("target_onset,target_offset", "1,2", "0.5,1.5"),
        ("segment", "1-2", "0.5 - 1.5"),
        ("timestamps", '"[1, 2]"', '"(0.5, 1.5)"'),
        ("interval", "0:01 --> 0:02", "0:00.5 --> 0:01.5"),
        ("offset", "1", "0.5"),
        ("frameTime", "1", "0.5"),
        ("stop", "1", "2"),
        ("duration", "1", "1.2"),
        ("seg_start,seg_end,utt_start,utt_end", "1,2,0,1", "1,2,0,1"),
    ],
)
def test_whatever_else_could_cut_the_files_is_asked_about(spans, header, first, second):
    with pytest.raises(InputError, match="--start"):
        spans(header, first, second)


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("duration", "3.0", "2.98"),
        ("duration,length", "3000,24000", "3000,24000"),
        ("age,duration", "1,3", "2,3"),
        ("stop", "0", "1"),
        ("stop,onset", "p,bulbar", "t,spinal"),
        ("onset,duration", "55,3", "61,2"),
        ("from,to", "agent,caller", "caller,agent"),
        ("from,to", "1,2", "2,1"),
        ("valence,arousal", "0.1,0.8", "0.3,0.9"),
        ("session,take", "1,2", "1,3"),
        ("f1,f2", "500,1500", "600,1400"),
        ("recording_start,recording_end", "14:03:00,14:03:03", "15:00:00,15:00:03"),
        ("start_year,end_year", "2019,2020", "2019,2021"),
        ("reaction_time", "0.8", "1.1"),
        ("from,to", "0,3", "0,3"),
        ("onset_age,disease_duration", "1,1", "2,0.5"),
        ("educ,mmse", "1,2", "2,3"),
        ("born,recorded", "1950,2020", "1985,2021"),
        ("sr,samples", "8000,24000", "8000,24000"),
        ("row,samples", "1,24000", "2,24000"),
        ("words,bytes", "3,20000", "7,21000"),
        ("age_range,time", "1-2,14:03", "2-3,15:00"),
    ],
)
def test_ordinary_columns_change_nothing_and_ask_nothing(spans, header, first, second):
    assert spans(header, first, second) == WHOLE


def test_times_in_samples_follow_each_files_own_rate(wav, read):
    wav("a.wav")
    wav("b.wav", rate=16000)

    corpus = read("wav,start,stop / a.wav,4000,8000 / b.wav,4000,8000", time_unit="samples")

    assert [(clip.start, clip.end) for clip in corpus.clips] == [(0.5, 1), (0.25, 0.5)]


def test_options_name_one_column_and_the_other_is_found(spans):
    assert spans("seek,duration", "1000,1000", "500,1000", start="seek", time_unit="ms") == LISTED
    assert spans("start,span", "1,1", "0.5,1", duration="span") == LISTED
    assert spans("start,end", "1,2", "0.5,1.5", end="none") == [(1, None), (0.5, None)]
    assert spans("duration", "1", "1.2", duration="duration") == [(0, 1), (0, 1.2)]
    with pytest.raises(InputError, match="no time unit 'min'"):
        spans("start,end", "1,2", "0,1", time_unit="min")


def test_repeated_files_need_an_end(wav, read):
    wav("a.wav")

    with pytest.raises(InputError, match="where the segments end"):
        read("file,start / a.wav,0 / a.wav,1")


@pytest.mark.parametrize("end", ["-1", "-1.00", "-1.000000", "", "inf"])
def test_an_open_end_in_any_spelling(spans, end):
    assert spans("start,end", f"1,{end}", "0,2") == [(1, None), (0, 2)]


def test_an_odd_row_costs_that_row_alone(wav, read):
    wav("a.wav")
    rows = ["-0.4,1", "1.5,1.5", "2,1", "-2,1", "0,0", "1,2"]
    corpus = read(" / a.wav,".join(["file,start,end", *rows]))

    table = paravox.extract(corpus, features="mel", level="frames")

    empty = table[table.isna().all(axis=1)].index.get_level_values("start")
    assert corpus.clips[0].start == 0
    assert list(empty) == [1.5, 2, -2, 0]


@pytest.mark.parametrize("seed", range(12))
def test_order_and_an_unrelated_column_change_no_clip(wav, read, seed):
    rng = random.Random(seed)
    wav(*(f"{n}.wav" for n in range(5)), channels=2)
    rows = [
        {"file": f"{n % 5}.wav", "spk": f"s{n % 5}", "label": rng.choice("ab"), "duration": 0.5}
        | {"segment_start": n / 10, "channel": n % 2, "split": "train" if n % 5 else "test"}
        for n in range(12)
    ]
    if seed % 2:  # Whole files.
        rows = [{**row, "duration": 3} for row in rows[:5]]
        rows = [{k: v for k, v in row.items() if k != "segment_start"} for row in rows]

    def clips(rows, names):
        lines = [names, *([str(row[name]) for name in names] for row in rows)]
        corpus = read(" / ".join(map(",".join, lines)))
        return {(c.name, c.speaker, c.partition, c.label) for c in corpus.clips}

    name = rng.choice(["age", "note", "x", "weight_kg", "room"])
    more = [row | {name: rng.choice([rng.randint(1, 80), round(rng.random(), 2)])} for row in rows]
    names = rng.sample(list(more[0]), len(more[0]))

    assert clips(rng.sample(more, len(more)), names) == clips(rows, list(rows[0]))


def test_no_real_table_asks(shared):
    for path in sorted(shared.glob("corpora/*/*.csv")):
        corpus = paravox.load_corpus(path)
        assert len(corpus) == len(path.read_text().splitlines()) - 1
        assert corpus.cautions == corpus.curation == ()


def test_a_point_in_milliseconds_may_mark_thousands(spans):
    assert spans("start_ms,end_ms", "1000.000,2 s", "500.000,1500 ms") == LISTED
    with pytest.raises(InputError, match=r"line 2, column 'start_ms'.*decimals or thousands"):
        spans("start_ms,end_ms", "1.000,2.000", "500,1.500")


def test_a_table_of_features_without_times_asks_nothing(wav):
    wav("a.wav", "b.wav")
    paravox.extract_to("features.arff", ["a.wav", "b.wav"], features="compare")

    assert [clip.name for clip in paravox.load_corpus("features.arff").clips] == ["a.wav", "b.wav"]


def test_a_few_bad_rows_do_not_hide_the_times_of_the_others(spans):
    assert spans("offset,duration", "1,1", "7,1") == [(1, 2), (7, 8)]
    with pytest.raises(InputError, match="line 3, column 'offset': 'about 1'"):
        spans("offset,duration", "1,1", "about 1,1")
    with pytest.raises(InputError, match="'from' and 'to' could be times"):
        spans("from,to", "1,2", "soon,2")


def test_times_that_name_a_file_do_not_cut_it_again(wav, read):
    wav("a_1_2.wav")

    (clip,) = read("id,start,end / a,1,2", file="{id}_{start}_{end}.wav").clips

    assert (clip.start, clip.end) == (0, None)


def test_raters_response_times_are_no_segments(wav, read):
    wav("a.wav")

    corpus = read("file,rater,y,response_time / a.wav,1,joy,0.8 / a.wav,2,joy,1.4", label="y")

    assert [(clip.start, clip.end, clip.label) for clip in corpus.clips] == [(0, None, "joy")]


@pytest.mark.parametrize("features", ["egemaps", "voice"])
@pytest.mark.parametrize("format", ["csv", "tsv", "parquet", "npz", "arff", "opensmile"])
def test_every_table_of_features_reads_back_as_its_files(wav, features, format):
    names = ["it's; a.wav", "b.wav"]
    wav(*names, seconds=1)
    table = f"f.{format.replace('opensmile', 'csv')}"
    paravox.extract_to(table, names, features=features, format=format, cache=False)

    clips = paravox.load_corpus(table).clips

    assert [(clip.path.name, clip.start, clip.end or 1) for clip in clips] == [
        (name, 0, 1) for name in names
    ]


def test_begin_by_itself_is_a_start(spans):
    assert spans("begin", "1", "0.5") == [(1, None), (0.5, None)]
