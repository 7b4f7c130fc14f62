"""The columns, by the side of the voice that they describe. Each name ends in its unit."""

FORMANTS = 1, 2, 3, 4

JITTER = "jitter_local_percent", "jitter_absolute_us", "jitter_rap_percent", "jitter_ppq5_percent"
SHIMMER = (
    "shimmer_local_percent",
    "shimmer_local_db",
    *(f"shimmer_apq{span}_percent" for span in (3, 5, 11)),
)
BANDWIDTHS = tuple(f"f{number}_bandwidth_hz" for number in FORMANTS)
FORMANT_MEDIANS = (*(f"f{number}_median_hz" for number in FORMANTS), *BANDWIDTHS)
FORMANT_TRACKS = (*(f"f{number}_hz" for number in FORMANTS), *BANDWIDTHS)
WIDE_BAND = "cpps_db", "cpps_voiced_db", "ltas_slope_db", "ltas_tilt_db_per_khz"

FUNCTIONALS = {
    "pitch": ("f0_median_hz", "f0_sd_semitones", "f0_p5_hz", "f0_p95_hz", "f0_range_semitones"),
    "voice quality": (*JITTER, *SHIMMER, "hnr_db", *WIDE_BAND[:2], "h1_h2_db"),
    "spectrum": (*FORMANT_MEDIANS, "formant_ceiling_hz", *WIDE_BAND[2:]),
    "loudness": ("intensity_mean_db", "intensity_sd_db"),
    "rhythm": (
        "voiced_percent",
        "voice_break_count",
        "voice_break_percent",
        "phonation_time_s",
        "pause_count",
        "pause_percent",
        "syllable_count",
        "syllable_rate_per_s",
        "articulation_rate_per_s",
    ),
}
FRAMES = {
    "pitch": ("f0_hz", "voiced"),
    "loudness": ("intensity_db",),
    "voice quality": ("hnr_db",),
    "spectrum": FORMANT_TRACKS,
}
KINDS = {
    level: {column: kind for kind, columns in table.items() for column in columns}
    for level, table in (("functionals", FUNCTIONALS), ("frames", FRAMES))
}
