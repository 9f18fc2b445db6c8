"""A stand-in for Gemini's interactions API, shaped after the types of google-genai. Google was never asked.

`script` is a list of what the next requests get, or a function from a request's body to one such entry: None for
the usual answer, "black", "hold", HANG_UP, a (status, body) pair, or fields that replace the interaction's.
"""

import base64
import io
import json
import math
import struct

from PIL import Image

from tests.support.generated_media import black, fade, scene
from tests.support.loopback import HANG_UP, Loopback

KEY = "stand-in-gemini-key-4f9a"
TOKENS = 120


def output(kind, content=None, **fields):
    if content is not None:
        fields["data"] = base64.b64encode(content).decode()
    return {"steps": [{"type": "model_output", "content": [{"type": kind, **fields}]}]}


def error(status, message, *details):
    return status, {"error": {"code": status, "message": message, "details": list(details)}}


def quota(period, delay):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}
    return error(
        429,
        "You exceeded your current quota.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{delay}s"},
    )


def parts_of(request, kind):
    given = request["input"]
    parts = [{"type": "text", "text": given}] if isinstance(given, str) else given
    flat = [inner for part in parts for inner in part.get("content", [part])]
    return [
        base64.b64decode(part["data"]) if kind == "image" else part["text"] for part in flat if part["type"] == kind
    ]


class GeminiStandIn(Loopback):
    def __init__(self, script=None):
        super().__init__()
        self.script = script or []
        self.env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.url}
        self.requests, self.cancelled, self.poll_script = [], [], []
        self.jobs, self.files, self.polls = {}, {}, 0

    def answer(self, method, path, headers, body):
        if (key := headers.get("x-goog-api-key")) != KEY:
            return error(400, f"API key not valid: {key}")
        match method, path.partition("?")[0].strip("/").split("/"):
            case "POST", ["v1", "interactions"]:
                return self._create(json.loads(body))
            case "GET", ["v1", "interactions", job_id]:
                self.polls += 1
                return self.poll_script.pop(0) if self.poll_script else (200, self.jobs[job_id])
            case "POST", ["v1", "interactions", job_id, "cancel"]:
                self.cancelled.append(job_id)
                return 200, {"id": job_id, "status": "cancelled"}
            case "GET", ["v1", "files", name]:
                return 200, self.files[name.removesuffix(":download")]
        return error(404, f"Nothing is at {path}")

    def _create(self, request):
        self.requests.append(request)
        entry = self.script(request) if callable(self.script) else self.script.pop(0) if self.script else None
        if entry is HANG_UP or isinstance(entry, tuple):
            return entry
        job_id = f"job-{len(self.requests)}"
        begun = {"id": job_id, "status": "in_progress"}
        made = entry if isinstance(entry, dict) else _usual(request, blank=entry == "black")
        done = {"id": job_id, "status": "completed", "usage": {"total_tokens": TOKENS}, **made}
        self.jobs[job_id] = begun if entry == "hold" else done
        return 200, begun if request.get("background") else done


def _usual(request, blank):
    seed = request.get("generation_config", {}).get("seed", 0)
    start = next(iter(parts_of(request, "image")), None)
    picture = black() if blank else scene(seed, start=start)
    match request["response_format"]["type"]:
        case "text":
            return output("text", text=f"On {parts_of(request, 'text')[0]}")
        case "image":
            jpeg = io.BytesIO()
            picture.save(jpeg, "JPEG")
            return output("image", jpeg.getvalue(), mime_type="image/jpeg")
        case "audio":
            second = b"".join(struct.pack("<h", int(9000 * math.sin(sample / 9))) for sample in range(24_000))
            return output("audio", second, mime_type="audio/l16", sample_rate=24_000, channels=1)
    first = Image.open(io.BytesIO(start)) if start and not blank else picture
    return output("video", fade(first, picture), mime_type="video/mp4")
