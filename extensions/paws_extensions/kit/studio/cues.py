"""Timed text: what `speech` gives and `ffmpeg` takes."""

from pydantic import BaseModel, Field, model_validator


class Cue(BaseModel):
    text: str
    start: float = Field(ge=0, allow_inf_nan=False, description="Seconds.")
    end: float = Field(gt=0, allow_inf_nan=False, description="Seconds.")

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> "Cue":
        if self.end <= self.start:
            raise ValueError(f"a subtitle starts at {self.start} seconds but ends at {self.end}")
        return self


class Transcript(BaseModel):
    text: str
    cues: list[Cue]

    @classmethod
    def of(cls, cues: list[Cue]) -> "Transcript":
        return cls(text=" ".join(word for cue in cues for word in cue.text.split()), cues=cues)
