"""A Whisper discriminant as one ONNX graph, from samples to scores."""

import json
from pathlib import Path

import numpy as np

from paravox.audio.samples import RATE, SHORTEST_S, span
from paravox.errors import InputError
from paravox.features import feature_set
from paravox.features.encoders import Encoder, sources, whisper
from paravox.features.encoders.graph import SIGNATURE, Graph, Value
from paravox.features.stats import STEP
from paravox.inference.export.preparation import at_least, prepared
from paravox.inference.model import SavedModel
from paravox.learners.lda import ShrinkageLda
from paravox.systems.ensemble import Ensemble, Member
from paravox.systems.fusion import SMALLEST
from paravox.text import listing
from paravox.version import __version__


def to_onnx(model: SavedModel) -> bytes:
    """Return a graph from `samples` to `scores`, which are NaN where `predict` gives none."""
    if model.detector:
        raise InputError("An events model cannot be exported. Use 'paravox serve' or Model.stream.")
    if model.adaptation:
        raise InputError(
            "An adapted model cannot be exported. Add the new labelled clips to the corpus, train "
            "with --systems whisper-lda, and export that."
        )
    member = _exportable(model.ensemble)
    op = Graph()
    samples, answerable = _checked(op.input("samples", np.float32, ["samples"]))
    vectors = []
    for feature in member.system.features:
        source, part, int8 = Encoder(feature.name).parsed
        heard = prepared(samples, feature.preparation)
        (pooled,) = whisper.encoder(heard, sources.checkpoint(source), [part], int8)
        vectors.append(op.Reshape(pooled, [-1]))
    outputs = _discriminant(op.Concat(*vectors, axis=0), member)
    if model.task.classes:
        outputs = _probabilities(outputs, member, model.ensemble)
    elif member.rating_range:
        outputs = op.Clip(outputs, *member.rating_range)
    op.output("scores", op.Where(answerable, outputs, np.nan), np.float32, [model.width])
    metadata = {
        "classes": json.dumps(model.task.classes, ensure_ascii=False),
        "label": model.task.label,
        "sample_rate": str(RATE),
        "paravox": __version__,
    }
    if point := model.ensemble.operating_point:
        metadata["positive"] = model.task.classes[point.positive]
        metadata["threshold"] = repr(point.threshold)
    return op.to_bytes(metadata)


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def _exportable(ensemble: Ensemble) -> Member:
    member, *others = ensemble.members
    sets = [feature_set(feature.name) for feature in member.system.features]
    on_whisper = all(isinstance(one, Encoder) and one.kind == "whisper" for one in sets)
    if others or not (on_whisper and isinstance(member.system.learner, ShrinkageLda)):
        names = listing(one.system.name for one in ensemble.members)
        raise InputError(
            f"This model answers with {names}. Only linear discriminants on Whisper's encoder can "
            "be exported, with no other system beside them. Train such a model with: "
            "paravox train CORPUS --label COL --systems whisper-lda -o MODEL (or whisper-robust, "
            "the encoder's part of best)"
        )
    return member


def _checked(samples: Value) -> tuple[Value, Value]:
    """Return samples that the encoder can take, and whether they are worth an answer."""
    op, shortest = samples.op, span(SHORTEST_S, RATE)
    clipped = op.Clip(samples, -1.0, 1.0)
    low, high = op.ReduceMin(clipped), op.ReduceMax(clipped)
    answerable = op.GreaterOrEqual(samples.length(), shortest)
    for condition in (
        op.GreaterOrEqual(op.Max(op.Neg(low), high), STEP),
        op.Less(low, high),
        op.Not(op.IsNaN(op.ReduceSum(samples * 0.0))),  # Every sample is finite.
    ):
        answerable = op.And(answerable, condition)
    return op.Where(answerable, at_least(clipped, shortest), 0.0), answerable


def _discriminant(vector: Value, member: Member) -> Value:
    """Return the log odds of the classes that training had, or the rating."""
    op, state = vector.op, member.state
    squashed = op.Tanh((vector - state["mean"]) * (state["gain"] / 2))
    product = squashed.astype(np.float64) @ op.Identity(state["normals"][0]).astype(np.float64)
    return product.astype(np.float32) + state["biases"][0]


def _probabilities(log_odds: Value, member: Member, ensemble: Ensemble) -> Value:
    op, present = log_odds.op, member.state["present"] > 0
    spread = op.Gather(log_odds, np.maximum(np.cumsum(present) - 1, 0))
    logs = op.LogSoftmax(op.Where(present, spread, -1e30) / member.temperature)
    if ensemble.weights and ensemble.fusion.rule == "product":  # The others were given no weight.
        logs = op.Max(logs, np.log(SMALLEST)) * ensemble.weights[member.system.name]
    return op.Softmax(logs / ensemble.temperature)
