"""The tools of the `speech` extension."""

import wave
from typing import Annotated, Any

from anyio import to_thread
from mcp.server.mcpserver import Context
from pydantic import Field

from paws_extensions.ffmpeg.program import Job, reporter
from paws_extensions.ffmpeg.silence import listen
from paws_extensions.ffmpeg.sources import open_sound
from paws_extensions.kit.serving import Extension, hints, places
from paws_extensions.kit.studio.children import scratch_folder
from paws_extensions.kit.studio.cues import Cue, Transcript
from paws_extensions.kit.studio.lettering import printable
from paws_extensions.kit.studio.outputs import Output, SoundFile, measured, output_name
from paws_extensions.speech.languages import foreign_writing, language_code, language_name, other_language
from paws_extensions.speech.narrator import narrator_for
from paws_extensions.speech.phrases import cues_of, sentences
from paws_extensions.speech.prose import paragraphs
from paws_extensions.speech.reading import as_spoken
from paws_extensions.speech.voices import DEFAULT_VOICE, Voice, advice_for, find_voice, list_voices
from paws_schemas.errors import UsageError

server = Extension(
    "speech",
    "Reads text aloud and transcribes recordings, with no key. Models are downloaded on first use.",
)

DOWNLOADS = hints(idempotent=True, open_world=True)


class Narration(SoundFile):
    cues: list[Cue] = Field(description="When each sentence is spoken: subtitles for ffmpeg.make_clip.")


class Transcription(Transcript):
    language: str = Field(description="The code of the language that was heard most, such as en.")


@server.tool(annotations=DOWNLOADS)
async def say(
    context: Context[Any, Any],
    text: Annotated[str, Field(max_length=200_000, description="What to say, as plain text or Markdown.")],
    voice: Annotated[
        str, Field(description="A Piper voice for the text's language, or an .onnx file.")
    ] = DEFAULT_VOICE,
    speed: Annotated[float, Field(ge=0.5, le=2, description="Below 1 is slower.")] = 1,
    pause: Annotated[float, Field(ge=0, le=10, description="Seconds between sentences.")] = 0.3,
    margin: Annotated[float, Field(ge=0, le=10, description="Seconds of silence before and after.")] = 0,
    speaker: Annotated[int, Field(ge=0, description="For a voice with several speakers, from 0.")] = 0,
    check_language: Annotated[bool, Field(description="Refuse text that is not in the voice's language.")] = True,
    output: Output = "speech.wav",
) -> Narration:
    """Read text aloud (text to speech) into a WAV file of narration, with the timing of each sentence."""
    name = output_name(output, [".wav"])
    script = [sentence for paragraph in paragraphs(printable(text)) for sentence in sentences(paragraph)]
    if not script:
        raise UsageError("nothing_to_say", "The text has no words to say.", "Give text with letters or digits in it.")
    reported = -1.0

    async def report(done: float, message: str) -> None:
        nonlocal reported
        if done > reported:
            reported = done
            await context.report_progress(done, len(script) + 1, message)

    files = await find_voice(voice, lambda share: report(share, f"Downloading the voice {voice}"))
    narrator = await to_thread.run_sync(narrator_for, *files)
    if check_language:
        await to_thread.run_sync(_check_language, " ".join(script), voice, narrator.language)
    if speaker >= narrator.speakers:
        raise UsageError(
            "speaker_unknown", f"{voice} has no speaker {speaker}.", f"Its last is {narrator.speakers - 1}."
        )
    cues: list[Cue] = []
    with places().new_file(name) as draft, wave.open(str(draft.path), "wb") as recording:
        recording.setparams((1, 2, narrator.sample_rate, 0, "NONE", ""))
        for number, sentence in enumerate(script, 1):
            spoken = as_spoken(sentence, narrator.language)
            samples = await to_thread.run_sync(narrator.speak, spoken, speed, speaker)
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


def _check_language(text: str, voice: str, language: str) -> None:
    if writing := foreign_writing(text, language):
        words, other = writing
        fault = f"cannot read {words[:30]!r}, which looks like"
    elif found := other_language(text, language):
        fault, other = "the text looks like", found
    else:
        return
    raise UsageError(
        "wrong_language",
        f"{voice} speaks {language_name(language)}, and {fault} {language_name(other)}.",
        f"{advice_for(other)} To have it read all the same, add check_language: false.",
    )


@server.tool(annotations=hints(read_only=True, open_world=True))
def voices(
    language: Annotated[str | None, Field(description="Such as de, en_GB or French; all if unsaid.")] = None,
) -> list[Voice]:
    """List the voices that speech.say can use for a language. Those already downloaded come first."""
    return list_voices(language)


@server.tool(annotations=DOWNLOADS)
async def transcribe(
    context: Context[Any, Any],
    file: Annotated[str, Field(description="Path of the video or sound.")],
    language: Annotated[
        str | None, Field(description="What is spoken, such as en or German; else told by ear.")
    ] = None,
    model: Annotated[str, Field(description="Of Whisper: tiny, base, small (better, slower), or a folder.")] = "base",
) -> Transcription:
    """Transcribe the speech in a recording or video (speech to text) into its text and timed subtitles."""
    from paws_extensions.speech import transcription
    from paws_extensions.speech.whisper import load_whisper

    source = await open_sound(file)
    with scratch_folder() as folder:
        job = Job(folder, reporter(context, f"Transcribing {source.path.name}"))
        whisper = await load_whisper(model, job.part(0, 0.1).report)
        code = language_code(language, whisper.languages, "Whisper does not know") if language else None
        hearing = await listen(job.part(0.1, 0.12), source)
        cues, heard = await transcription.transcribe(whisper, hearing, code, job.part(0.12, 1).report)
    if not heard:
        raise UsageError(
            "no_speech", f"No speech can be heard in {source.path.name}.", "Check that it is the right file."
        )
    return Transcription(**dict(Transcript.of(cues)), language=heard)
