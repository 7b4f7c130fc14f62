"""All that a request may ask for. Any other parameter is refused."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_MOST_OVERLAP = 10


class _Rows(BaseModel):
    model_config = ConfigDict(extra="forbid")

    split: bool = Field(False, description="Give a row per utterance.")
    window: float | None = Field(None, ge=0.25, le=60, description="Seconds in each row.")
    hop: float | None = Field(None, ge=0.1, le=3600, description="Seconds from window to window.")
    threshold: float | None = Field(None, description="Give no class or event below this score.")
    priors: str | None = Field(None, max_length=2000, description="Shares, as 'a=0.9,b=0.1'.")

    @model_validator(mode="after")
    def _bounded_work(self) -> Self:
        if self.window and self.hop and self.window > _MOST_OVERLAP * self.hop:
            raise ValueError(f"a window may last {_MOST_OVERLAP} hops at most")
        return self

    def options(self) -> dict[str, Any]:
        """Return the keywords for the model."""
        return self.model_dump(include={*_Rows.model_fields, "channel"}, exclude_defaults=True)


class FileQuery(_Rows):
    channel: Annotated[int, Field(ge=0)] | Literal["each"] | None = Field(
        None, description="One channel, counted from 0, or 'each'. Default: their mean."
    )


class StreamQuery(_Rows):
    sampling_rate: int = Field(ge=8000, le=192_000, description="In Hz.")
    format: Literal["int16", "float32"] = Field("int16", description="int16 or float32.")
    channels: int = Field(1, ge=1, le=8, description="How many are interleaved.")
    channel: int | None = Field(None, ge=0, description="One of them. Default: their mean.")
    token: str | None = Field(None, description="In place of the header, for browsers.")


def explained(errors: Any) -> str:
    """Return pydantic's complaints as a sentence."""
    return " ".join(f"{'.'.join(map(str, one['loc'])) or 'query'}: {one['msg']}." for one in errors)
