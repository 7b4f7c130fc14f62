"""A model in words: what it predicts, from what, trained on what, and what it needs."""

from collections.abc import Iterator

from paravox.audio import RATE
from paravox.errors import EXTRAS, installed
from paravox.features import FeatureSpec
from paravox.features.registry import features_of, reads_original_rate, sets_of
from paravox.inference.model import SavedModel
from paravox.metrics import wording
from paravox.systems.fusion import RULES
from paravox.text import count, duration, printable

_INDENT = 12


def describe(model: SavedModel) -> str:
    """Return the text of `paravox info`. This needs no extra and downloads nothing."""
    sections = {
        "Predicts": _task(model),
        "From": _systems(model),
        "Trained on": _training(model),
        "Adapted on": _adaptation(model),
        "Warns of": _limits(model),
        "Needs": _needs(model),
        "Downloads": _downloads(model),
        "Notes": model.provenance.notes,
    }
    return "\n".join(
        f"{'' if number else title:{_INDENT}}{printable(line)}"
        for title, lines in sections.items()
        for number, line in enumerate(part for line in lines for part in line.splitlines())
    )


def _task(model: SavedModel) -> Iterator[str]:
    task = model.task
    if detector := model.detector:
        found, names = detector.detection, ", ".join(task.classes[1:])
        rate = f", for {found.false_alarms:g} false alarms an hour" if found.false_alarms else ""
        yield f"{task.label}, as events: {names}"
        yield f"wherever the background's score is below {1 - found.threshold:.3g}{rate}"
        yield f"from windows of {found.window_s:g} s, up to {found.rate / 2000:g} kHz"
        yield f"live, at most {found.delay_s:g} s after an event ends"
    elif span := model.provenance.rating_range:
        kind = "a rating every 40 ms" if task.is_trace else "a rating"
        yield f"{task.label}, {kind}; in training it ran from {span[0]:g} to {span[1]:g}"
    else:
        yield f"{task.label}, one of {len(task.classes)} classes: {', '.join(task.classes)}"
    if point := model.ensemble.operating_point:
        yield f"{task.classes[point.positive]} wherever its score exceeds {point.threshold:.4g}"


def _systems(model: SavedModel) -> Iterator[str]:
    ensemble = model.ensemble
    rule = f"the {RULES[ensemble.fusion.rule]}"
    yield f"audio at {RATE / 1000:g} kHz mono, by" + (f" {rule} of" if ensemble.weights else "")
    for member in ensemble.members:
        system, chosen = member.system, wording.settings(dict(member.params))
        yield f"{system.name}: {system.description}"
        yield f"  reads {_names(system.features)}" + (f"; {chosen}" if chosen else "")
        yield from (f"  {step}" for step in system.robustness.steps())


def _names(wanted: FeatureSpec) -> str:
    return " and ".join(
        f"{one.name} {one.level}" + (" at the original rate" if reads_original_rate(one) else "")
        for one in wanted
    )


def _training(model: SavedModel) -> Iterator[str]:
    made = model.provenance
    voices = count(made.speakers, "speaker") if made.speakers else "unknown speakers"
    clips = count(made.clips, "recording" if model.detector else "clip")
    yield f"{made.corpus}: {clips} of {voices}, {duration(made.seconds)}"
    if sizes := list(zip(model.task.classes, made.class_sizes, strict=True)):
        yield ", ".join(f"{name} {size:,}" for name, size in sizes if size)
    yield f"by Paravox {made.release}, with seed {made.seed}"


def _adaptation(model: SavedModel) -> Iterator[str]:
    if not model.adaptation:
        return
    made = model.adaptation.record
    yield f"{made.source}: {count(made.clips, 'clip')}, {made.labelled or 'none'} with a label"
    new = made.weights.get("new", 0) / sum(made.weights.values())
    yield "its outputs are shifted" + (
        f"; discriminants fitted on the new clips have {new:.0%} of the weight" if new else ""
    )


def _limits(model: SavedModel) -> Iterator[str]:
    if not model.input_checks:
        return
    limits = model.input_checks.thresholds
    narrow = f"clips with a band under {limits.bandwidth_hz:,.0f} Hz"
    yield f"clips under {limits.seconds:.2g} s"
    yield f"clips with over {100 * limits.clipped_share:.2g} % of their samples at full scale"
    if limits.silence_share and limits.silence_share < 1:
        yield f"clips that are over {100 * limits.silence_share:.0f} % silence"
    if limits.confidence is None:
        yield f"{narrow}, or far from the training data"
        return
    yield "other sounds than those of training"
    if limits.confidence:
        yield f"{narrow} or far from the training data, if no score reaches {limits.confidence:.2f}"


def _needs(model: SavedModel) -> Iterator[str]:
    modules = [module for member in model.ensemble.members for module in member.system.needs]
    modules += [module for one in sets_of(features_of(model.inputs)) for module in one.needs]
    for extra in sorted({EXTRAS[module] for module in modules}):
        present = all(installed(module) for module in modules if EXTRAS[module] == extra)
        advice = "installed" if present else f'in the source folder, run: pip install ".[{extra}]"'
        yield f"the extra {extra} ({advice})"
    if not modules:
        yield "only the base install"


def _downloads(model: SavedModel) -> list[str]:
    downloads = (one.downloads() for one in sets_of(features_of(model.inputs)))
    return [*dict.fromkeys(filter(None, downloads))] or ["nothing"]
