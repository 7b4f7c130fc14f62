"""Every system and preset. To add a system, add a row."""

from dataclasses import replace
from typing import Any

from paravox.features import Feature, FeatureSpec
from paravox.learners.boaw import BagOfWords
from paravox.learners.lda import ShrinkageLda
from paravox.learners.networks.config import (
    AttentionRnn,
    CnnLstm,
    End2You,
    FrameGru,
    RawGru,
    RawResNet,
    WindowCnn,
)
from paravox.learners.networks.two_stage import AuDeep, PosteriorSvm
from paravox.learners.rbf import RbfRidge
from paravox.learners.svm import Svm
from paravox.learners.trees import BoostedTrees
from paravox.systems.fusion import Fusion
from paravox.systems.robustness import Robustness
from paravox.systems.system import Preset, Recipe, System

SU = "Su et al. 2018"
WAGNER = "Wagner et al. 2018"
COMPARE_2018 = "Schuller et al. 2018"


def _frames(name: str) -> FeatureSpec:
    return (Feature(name, "frames"),)


COMPARE = (Feature("compare"),)
COMPARE_FRAMES = (Feature("compare", "frames"), Feature("compare", "deltas"))
WAVEFORM = _frames("waveform")
ROBUST = Robustness(trim=True, normalise=True, copies=8)

# fmt: off
_ROWS = (
    System("compare-svm", COMPARE, Svm(),
           "a linear SVM on the 6,373 ComParE 2016 functionals",
           f"{COMPARE_2018}; {SU}, Up-Samp", cost=1),
    System("compare-svm-unbalanced", COMPARE, Svm(upsample=False),
           "a linear SVM on the 6,373 ComParE 2016 functionals, without up-sampling",
           f"{SU}, Model 1", cost=1),
    System("compare-svm-noise", COMPARE, Svm(upsample=False, noise=0.1),
           "a linear SVM on the ComParE 2016 functionals and a noisy copy of each",
           f"{SU}, Data Aug.", cost=2),
    System("egemaps-svm", (Feature("egemaps"),), Svm(),
           "a linear SVM on the 88 eGeMAPS functionals",
           f"Eyben et al. 2016, eGeMAPS; {WAGNER}", cost=0.3),
    System("voice-svm", (Feature("voice"),), Svm(C=(0.01, 0.1, 1.0)),
           "a linear SVM on 40 measures of the voice, such as pitch, jitter, CPPS and formants",
           "Boersma 1993; Hillenbrand and Houde 1996", cost=0.3),
    System("boaw-svm", COMPARE_FRAMES, BagOfWords(),
           "a linear SVM on a bag of audio words from the ComParE 2016 descriptors",
           "Schmitt and Schuller 2017, openXBOW", cost=12),

    System("blstm-attn", COMPARE_FRAMES, AttentionRnn(),
           "a BLSTM with attention on the ComParE 2016 descriptors",
           f"{SU}, Model 2", cost=1.2),
    System("bgru-attn", COMPARE_FRAMES, AttentionRnn(cell="gru"),
           "a bidirectional GRU with attention on the ComParE 2016 descriptors",
           f"{SU}, Model 3", cost=1.0),
    System("blstm-modattn", COMPARE_FRAMES, AttentionRnn(modified=True),
           "a BLSTM with modified attention on the ComParE 2016 descriptors",
           f"{SU}, Model 4", cost=1.2),
    System("dense-blstm-attn", COMPARE_FRAMES, AttentionRnn(input_layer=True),
           "a dense layer and a BLSTM with attention on the ComParE 2016 descriptors",
           f"{SU}, Model 5", cost=1.2),
    System("dense-blstm-modattn", COMPARE_FRAMES, AttentionRnn(input_layer=True, modified=True),
           "a dense layer and a BLSTM with modified attention on the ComParE 2016 descriptors",
           f"{SU}, Model 6", cost=1.2),

    System("raw-gru", WAVEFORM, RawGru(),
           "three convolutions and two GRU layers on the waveform",
           f"{WAGNER}, raw", cost=12),
    System("raw-pretrained-gru", WAVEFORM, RawGru(pretrained=True),
           "three convolutions, first trained to give a mel spectrogram, and two GRU layers",
           f"{WAGNER}, raw*", cost=24),
    System("lin-gru", _frames("lin"), FrameGru(frames_per_second=50),
           "two GRU layers on 64 linear spectral bands", f"{WAGNER}, lin", cost=0.5),
    System("mel-gru", _frames("mel"), FrameGru(frames_per_second=50),
           "two GRU layers on 64 mel bands", f"{WAGNER}, mel", cost=0.5),
    System("voc-gru", _frames("voc"), FrameGru(),
           "two GRU layers on the 17 vocalisation descriptors", f"{WAGNER}, voc", cost=0.8),
    System("egemaps-gru", _frames("egemaps"), FrameGru(),
           "two GRU layers on the 25 eGeMAPS descriptors", f"{WAGNER}, map", cost=0.8),
    System("compare-gru", _frames("compare"), FrameGru(),
           "two GRU layers on the 65 ComParE 2016 descriptors", f"{WAGNER}, cmp", cost=0.8),

    System("audeep-svm", WAVEFORM, AuDeep(),
           "a linear SVM on the codes of recurrent autoencoders of the mel spectrogram",
           "Freitag et al. 2017, auDeep", cost=100),
    System("end2you", WAVEFORM, End2You(),
           "two convolutions and two GRU layers on the waveform",
           "Tzirakis et al. 2018, End2You", cost=70),
    System("window-cnn", _frames("log-mel"), WindowCnn(),
           "a convolutional network on short windows of 40 mel bands, summed with learnt weights",
           "Milde and Biemann 2015", cost=50),
    System("cnn-lstm", WAVEFORM, CnnLstm(),
           "two convolutions and two LSTM layers on the waveform",
           "Trigeorgis et al. 2016", cost=70),
    System("m34-res", WAVEFORM, RawResNet(),
           "a residual network of 34 layers on the waveform",
           "Dai et al. 2017, M34-res", cost=30),
    System("posterior-svm", _frames("mfcc"), PosteriorSvm(),
           "a linear SVM on the statistics of a frame classifier's posteriors",
           "Gosztolya et al. 2017", cost=30),

    System("deepspectrum-svm", (Feature("deepspectrum"),), Svm(),
           "a linear SVM on what an ImageNet ResNet-50 sees in the spectrogram",
           "Amiriparian et al. 2017, DeepSpectrum", cost=0.5),
    System("wav2vec2-svm", (Feature("wav2vec2"),), Svm(recentre=True),
           "a linear SVM on the middle layers of wav2vec 2.0 base",
           "Baevski et al. 2020, wav2vec 2.0", cost=1.5),
    System("whisper-svm", (Feature("whisper-small"),), Svm(recentre=True),
           "a linear SVM on the middle layers of Whisper small's encoder",
           "Radford et al. 2023, Whisper", cost=1.5),
    System("whisper-lda", (Feature("whisper-small:units"),), ShrinkageLda(),
           "linear discriminants on the feed-forward units of Whisper small's encoder",
           "Radford et al. 2023, Whisper", cost=3),

    System("contours-lda", (Feature("contours"),), ShrinkageLda((0.2, 2.0), block=1024),
           "linear discriminants on random patterns in the ComParE 2016 descriptors",
           "Dempster et al. 2020, ROCKET", cost=3, robustness=ROBUST),
    System("compare-lda", COMPARE, ShrinkageLda((0.5, 5.0), block=1024),
           "linear discriminants on the 6,373 ComParE 2016 functionals",
           COMPARE_2018, cost=1, robustness=replace(ROBUST, copies=2)),
    System("whisper-robust", (Feature("whisper-small:units"),), ShrinkageLda((0.3,)),
           "linear discriminants on the feed-forward units of Whisper small's encoder",
           "Radford et al. 2023, Whisper", cost=6, robustness=replace(ROBUST, copies=1)),
)
# fmt: on
SYSTEMS = {system.name: system for system in _ROWS}


def _systems(*names: str) -> tuple[System, ...]:
    return tuple(SYSTEMS[name] for name in names)


def _all_fused(*systems: System, **fusion: Any) -> Recipe:
    return Recipe(systems, tuple(system.name for system in systems), Fusion(**fusion))


_SU_FUSED = ("compare-svm-unbalanced", "compare-svm", "blstm-modattn")
_SU_OTHERS = ("compare-svm-noise", "blstm-attn", "bgru-attn", "dense-blstm-attn")
_WAGNER_GRUS = tuple(
    replace(SYSTEMS[f"{name}-gru"], official_params=(("epoch", 15),))
    for name in ("raw", "raw-pretrained", "lin", "mel", "voc", "egemaps", "compare")
)
_WAGNER_SVMS = tuple(
    replace(system, learner=Svm(C=(1e-6, 1e-5, 1e-4, 1e-3, 1e-2)))
    for system in _systems("egemaps-svm", "compare-svm")
)
_BASELINES = _systems("compare-svm", "boaw-svm", "audeep-svm", "end2you")
_STANDARD = _systems("contours-lda", "compare-lda")
# The contours stand in where the encoder is weak. They are held to its one copy, to save time.
_BEST = tuple(
    replace(one, robustness=SYSTEMS["whisper-robust"].robustness)
    for one in _systems("whisper-robust", "contours-lda")
)

# For --task events, systems score windows. One more finds the frames of an event in them.
MIXED = Robustness(normalise=True, copies=1)
BOUNDARIES = System(
    "boundaries",
    _frames("envelope"),
    BoostedTrees(),
    "boosted trees on the level and the spectrum around each 10 ms",
    "",
)
_WHISPER_RBF = System(
    "whisper-rbf",
    (Feature("whisper-small:units"),),
    RbfRidge(),
    "kernel ridge regression on the feed-forward units of Whisper small's encoder",
    "Radford et al. 2023, Whisper",
    cost=3,
    robustness=MIXED,
)
EVENT_RECIPES = dict.fromkeys(("best", _WHISPER_RBF.name), Recipe((_WHISPER_RBF,)))
SAVED_SYSTEMS = SYSTEMS | {one.name: one for one in (BOUNDARIES, _WHISPER_RBF)}

DEFAULT = "standard"
PRESETS = {
    "standard": Preset(
        _all_fused(*_STANDARD, rule="product", members="weighted", calibrate=True),
        "the default: robust to pauses, level, noise, rooms and microphones, with no download",
    ),
    "best": Preset(
        _all_fused(*_BEST, rule="product", members="weighted", calibrate=True),
        "the most accurate: Whisper's encoder beside the default's contours",
    ),
    "su2018": Preset(_all_fused(*_systems(*_SU_FUSED)), "the paper's fused system", SU),
    "su2018-all": Preset(
        Recipe(_systems(*_SU_FUSED, *_SU_OTHERS, "dense-blstm-modattn"), fused=_SU_FUSED),
        "every model of the paper, beside its fused system",
        SU,
    ),
    "wagner2018": Preset(
        Recipe((*_WAGNER_GRUS, *_WAGNER_SVMS)),
        "hand-crafted against learned features, side by side and not fused",
        WAGNER,
    ),
    "compare2018": Preset(
        _all_fused(*_BASELINES, members="best"),
        "the challenge's four baselines, and the fusion of those best on held-out speakers",
        COMPARE_2018,
    ),
}
