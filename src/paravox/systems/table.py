"""Every system and preset. To add a system, add a row."""

from dataclasses import replace

from paravox.features import Feature
from paravox.models.networks import AttentionRnn
from paravox.models.svm import Svm
from paravox.models.words import BagOfWords
from paravox.systems.system import Preset, Recipe, System

SU = "Su et al. 2018"
WAGNER = "Wagner et al. 2018"
COMPARE_2018 = "Schuller et al. 2018"
TORCH = ("torch",)

COMPARE = (Feature("compare"),)
COMPARE_FRAMES = (Feature("compare", "frames"), Feature("compare", "deltas"))

# fmt: off
_ROWS = (
    System("compare-svm", COMPARE, Svm(),
           "a linear SVM on the 6,373 ComParE 2016 functionals, with classes up-sampled",
           f"{COMPARE_2018}; {SU}, Up-Samp", cost=1),
    System("compare-svm-unbalanced", COMPARE, Svm(upsample=False),
           "a linear SVM on the 6,373 ComParE 2016 functionals, with classes left unbalanced",
           f"{SU}, Model 1", cost=1),
    System("compare-svm-noise", COMPARE, Svm(upsample=False, noise=0.1),
           "a linear SVM on the ComParE 2016 functionals and a noisy copy of each",
           f"{SU}, Data Aug.", cost=2),
    System("egemaps-svm", (Feature("egemaps"),), Svm(),
           "a linear SVM on the 88 eGeMAPS functionals, with classes up-sampled",
           WAGNER, cost=0.3),
    System("boaw-svm", COMPARE_FRAMES, BagOfWords(),
           "a linear SVM on a bag of audio words from the ComParE 2016 descriptors",
           "Schmitt and Schuller 2017 (openXBOW)", cost=12),

    System("blstm-attn", COMPARE_FRAMES, AttentionRnn(),
           "a BLSTM with attention on the ComParE 2016 descriptors",
           f"{SU}, Model 2", TORCH, cost=1.2),
    System("bgru-attn", COMPARE_FRAMES, AttentionRnn(cell="gru"),
           "a bidirectional GRU with attention on the ComParE 2016 descriptors",
           f"{SU}, Model 3", TORCH, cost=1.0),
    System("blstm-modattn", COMPARE_FRAMES, AttentionRnn(modified=True),
           "a BLSTM with modified attention on the ComParE 2016 descriptors",
           f"{SU}, Model 4", TORCH, cost=1.2),
    System("dense-blstm-attn", COMPARE_FRAMES, AttentionRnn(input_layer=True),
           "a dense layer and a BLSTM with attention on the ComParE 2016 descriptors",
           f"{SU}, Model 5", TORCH, cost=1.2),
    System("dense-blstm-modattn", COMPARE_FRAMES, AttentionRnn(input_layer=True, modified=True),
           "a dense layer and a BLSTM with modified attention on the ComParE 2016 descriptors",
           f"{SU}, Model 6", TORCH, cost=1.2),
)
# fmt: on
SYSTEMS = {system.name: system for system in _ROWS}


def _systems(*names: str) -> tuple[System, ...]:
    return tuple(SYSTEMS[name] for name in names)


def _all_fused(*systems: System) -> Recipe:
    return Recipe(systems, fused=tuple(system.name for system in systems))


_SU_FUSED = ("compare-svm-unbalanced", "compare-svm", "blstm-modattn")
_SU_OTHERS = ("compare-svm-noise", "blstm-attn", "bgru-attn", "dense-blstm-attn")
_QUICK_WORDS = replace(SYSTEMS["boaw-svm"], learner=BagOfWords((500,), "uniform"), cost=2)

DEFAULT = "standard"
PRESETS = {
    "standard": Preset(
        _all_fused(*_systems("compare-svm", "egemaps-svm"), _QUICK_WORDS),
        "the default: three SVMs, in seconds and without PyTorch",
    ),
    "su2018": Preset(_all_fused(*_systems(*_SU_FUSED)), "the paper's fused system", SU),
    "su2018-all": Preset(
        Recipe(_systems(*_SU_FUSED, *_SU_OTHERS, "dense-blstm-modattn"), fused=_SU_FUSED),
        "every model of the paper, beside its fused system",
        SU,
    ),
}
