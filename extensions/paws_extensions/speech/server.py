"""The tool of the `speech` extension."""

import wave
from typing import Annotated, Any

from anyio import to_thread
from mcp.server.mcpserver import Context
from pydantic import Field

from paws_extensions.kit.serving import Extension, hints, places
from paws_extensions.kit.studio.cues import Cue
from paws_extensions.kit.studio.outputs import Output, SoundFile, measured, output_name
from paws_extensions.speech.narrator import narrator_for
from paws_extensions.speech.phrases import cues_of, sentences
from paws_extensions.speech.voices import DEFAULT_VOICE, find_voice
from paws_schemas.errors import UsageError

server = Extension("speech", "Reads text aloud on this machine, with no key. A voice is downloaded on first use.")


class Narration(SoundFile):
    cues: list[Cue] = Field(description="When each sentence is spoken: subtitles for ffmpeg.make_clip.")


@server.tool(annotations=hints(idempotent=True, open_world=True))
async def say(
    context: Context[Any, Any],
    text: Annotated[str, Field(max_length=200_000, description="What to say, as plain text.")],
    voice: Annotated[
        str, Field(description="A Piper voice for the text's language, or an .onnx file.")
    ] = DEFAULT_VOICE,
    speed: Annotated[float, Field(ge=0.5, le=2, description="Below 1 is slower.")] = 1,
    pause: Annotated[float, Field(ge=0, le=10, description="Seconds between sentences.")] = 0.3,
    margin: Annotated[float, Field(ge=0, le=10, description="Seconds of silence before and after.")] = 0,
    speaker: Annotated[int, Field(ge=0, description="For a voice with several speakers, from 0.")] = 0,
    output: Output = "speech.wav",
) -> Narration:
    """Read text aloud (text to speech) into a WAV file of narration, with the timing of each sentence."""
    name = output_name(output, [".wav"])
    script = sentences(text)
    if not script:
        raise UsageError("nothing_to_say", "The text has no words to say.", "Give text with letters or digits in it.")
    reported = -1.0

    async def report(done: float, message: str) -> None:
        nonlocal reported
        if done > reported:
            reported = done
            await context.report_progress(done, len(script) + 1, message)

    narrator = await to_thread.run_sync(narrator_for, *await find_voice(voice, report))
    if speaker >= narrator.speakers:
        raise UsageError(
            "speaker_unknown", f"{voice} has no speaker {speaker}.", f"Its last is {narrator.speakers - 1}."
        )
    cues: list[Cue] = []
    with places().new_file(name) as draft, wave.open(str(draft.path), "wb") as recording:
        recording.setparams((1, 2, narrator.sample_rate, 0, "NONE", ""))
        for number, sentence in enumerate(script, 1):
            samples = await to_thread.run_sync(narrator.speak, sentence, speed, speaker)
            if not any(samples):
                raise UsageError(
                    "no_speech", f"{voice} made no sound for {sentence[:60]!r}.", "Use a voice for the text's language."
                )
            recording.writeframes(narrator.silence(pause if cues else margin))
            start = recording.tell() / narrator.sample_rate
            recording.writeframes(samples)
            # A subtitle stays through the pause, or it would blink between sentences.
            end = recording.tell() / narrator.sample_rate + (pause if number < len(script) else 0)
            cues += cues_of(sentence, start, end)
            await report(number + 1, f"Sentence {number} of {len(script)}")
        recording.writeframes(narrator.silence(margin))
    return Narration.model_validate({**await measured(draft.path), "cues": cues})
