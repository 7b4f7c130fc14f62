from dataclasses import replace

import numpy as np
import pytest
import soundfile

from paravox.evaluation.findings.explanations import attention_examples
from paravox.evaluation.protocol import Fold
from paravox.learners.svm import Svm
from paravox.systems.dataset import TrainSplit
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.fitting import FitResult
from paravox.systems.robustness import Robustness
from tests import planted


class Attentive(Svm):
    def attention(self, state, x):
        return [np.ones(1)] * len(x)


@pytest.mark.parametrize(("trim", "seconds"), [(False, 3), (True, 1.1)])
def test_attention_is_shown_over_what_the_network_heard(trim, seconds, tmp_path):
    # One second of a tone between two of silence.
    soundfile.write(path := tmp_path / "a.wav", np.pad(np.sin(np.arange(16000)) / 2, 16000), 16000)
    rows = np.arange(2)
    audited = planted.audited(rows, rows)
    clips = audited.corpus.with_clips(replace(clip, path=path) for clip in audited.corpus.clips)
    (system,) = planted.recipe(Attentive(), robustness=Robustness(trim=trim)).systems
    dataset = planted.dataset(np.eye(2), rows, rows, classes=2)
    dataset = replace(dataset, inputs={system.features: dataset.inputs[planted.FEATURES]})
    fit = FitResult(Ensemble((Member(system, {}, (), 1.0),)), {})

    fits = {Fold("1", TrainSplit(rows[:1]), rows[1:]): fit}
    (example,) = attention_examples(replace(audited, corpus=clips), dataset, fits)
    assert len(example.spectrogram_db) * 0.02 == pytest.approx(seconds, abs=0.1)
