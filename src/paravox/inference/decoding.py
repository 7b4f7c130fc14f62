"""From the predictions for a recording's cuts to the rows that a user gets."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from paravox.inference.prediction import Prediction


class Decoder(Protocol):
    """Takes one recording's predictions in order of time, and gives each row once it is final."""

    def feed(self, prediction: Prediction) -> Iterable[Prediction]: ...

    def flush(self) -> Iterable[Prediction]: ...


class RowPerCut:
    def feed(self, prediction: Prediction) -> Iterable[Prediction]:
        return [prediction]

    def flush(self) -> Iterable[Prediction]:
        return []


def decoded(
    batches: Iterable[list[Prediction]], new_decoder: Callable[[], Decoder]
) -> Iterator[list[Prediction]]:
    """Pass each recording's predictions through a decoder of its own."""
    decoder, place = new_decoder(), 0
    for batch in batches:
        rows: list[Prediction] = []
        for prediction in batch:
            if prediction.place != place:
                rows += decoder.flush()
                decoder, place = new_decoder(), prediction.place
            rows += decoder.feed(prediction)
        if rows:
            yield rows
    if rows := list(decoder.flush()):
        yield rows
