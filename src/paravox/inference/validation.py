"""Whether this installation can apply a model, found out before any audio is read."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from paravox import features
from paravox.errors import InputError, require
from paravox.features import FeatureBatch, FeatureSpec, encoders
from paravox.inference.file import damaged
from paravox.inference.model import SavedModel
from paravox.systems.detector import Decoder

_TRIAL_FRAMES = 1000  # Even of a waveform, that is as long as the shortest clip.


def with_moved_encoders(model: SavedModel, path: Path) -> SavedModel:
    """Point a model at its encoders' folders, should they have moved along with its file."""
    place, members = path.resolve().parent, []
    for member in model.ensemble.members:
        found = tuple(
            feature._replace(name=encoders.found_near(feature.name, place))
            for feature in member.system.features
        )
        members.append(replace(member, system=replace(member.system, features=found)))
    return replace(model, ensemble=replace(model.ensemble, members=tuple(members)))


def validate_model(model: SavedModel, path: Path) -> None:
    for member in model.ensemble.members:
        for module in member.system.needs:
            require(module, f"{path}: its system {member.system.name}")
    try:
        for feature in (feature for wanted in model.inputs for feature in wanted):
            if features.resolve(feature) != feature:
                raise InputError(
                    f"the encoder {feature.name} is no longer the one that the model was trained "
                    "with. Restore it, or train the model again."
                )
        _try_out(model, {wanted: _blank(wanted) for wanted in model.inputs})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, LookupError, TypeError, ArithmeticError, RuntimeError):
        raise damaged(path, "its arrays do not fit its description") from None


def _blank(wanted: FeatureSpec) -> FeatureBatch:
    rows = 1 if wanted[0].level == "functionals" else _TRIAL_FRAMES
    width = sum(len(features.columns(feature)) for feature in wanted)
    return FeatureBatch.of([np.zeros((rows, width))])


def _try_out(model: SavedModel, inputs: dict[FeatureSpec, FeatureBatch]) -> None:
    """Only a learner knows which arrays it needs, so each is made to score one clip."""
    with np.errstate(all="ignore"):
        if checks := model.input_checks:
            checks.detector.distances(inputs[checks.features][0]).item()
        if detector := model.detector:
            decoder, even = Decoder(detector), np.full(model.width, 1 / model.width)
            decoder.feed(0, even, _blank(detector.boundaries.system.features).values)
        if model.centres is not None and model.centres.shape[1:] != (model.width,):
            raise ValueError
        for scores in *model.ensemble.scores(inputs).values(), model.scores(inputs):
            if scores.shape != (1, model.width) or not np.isfinite(scores).all():
                raise ValueError
