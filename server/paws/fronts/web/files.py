"""Serving a workspace's files, any of which a hostile tool may have written."""

import os
from contextlib import suppress
from pathlib import Path

from starlette.responses import FileResponse, Response

from paws_schemas.errors import PawsError, UsageError

# Not `mimetypes`: it differs between machines, and would serve a workspace's .js as a script of this origin.
_TYPES = {
    **{kind: f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    **{kind: f"audio/{kind}" for kind in ("wav", "ogg", "flac", "aac")},
    **{kind: f"video/{kind}" for kind in ("mp4", "webm")},
    **dict.fromkeys(("txt", "md", "csv", "tsv", "json", "aol", "log", "srt", "vtt", "yaml", "xml"), "text/plain"),
    **dict.fromkeys(("html", "htm"), "text/html"),
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
    "mp3": "audio/mpeg",
    "m4a": "audio/mp4",
    "opus": "audio/ogg",
    "mov": "video/mp4",
    "pdf": "application/pdf",
}
_UNKNOWN_TO_BROWSERS = (".heic", ".heif", ".tif", ".tiff")
PREVIEW_SIDE = 2000
_INERT = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
_SANDBOXED = f"sandbox; {_INERT}; style-src 'unsafe-inline'; img-src data:; font-src data:"


def file_reply(workspace: Path, relative: str, to_keep: bool) -> Response:
    """Unless it is `to_keep`, a picture that browsers cannot show is sent as JPEG."""
    path = confined(workspace, relative)
    if not to_keep and path.suffix.lower() in _UNKNOWN_TO_BROWSERS and (jpeg := _as_jpeg(path)):
        return Response(jpeg, headers={"content-security-policy": _SANDBOXED}, media_type="image/jpeg")
    media_type = _TYPES.get(path.suffix[1:].lower(), "application/octet-stream")
    # Browsers' own viewers of PDFs, sound and film do not work in a sandbox, and run nothing in this origin.
    viewed = media_type.startswith(("application/pdf", "audio/", "video/"))
    policy = f"{_INERT}; media-src 'self'; object-src 'self'; style-src 'unsafe-inline'" if viewed else _SANDBOXED
    return FileResponse(
        path,
        headers={"content-security-policy": policy, "cache-control": "private, no-cache"},
        media_type=media_type,
        filename=path.name.encode(errors="replace").decode(),
        content_disposition_type="attachment" if to_keep or media_type == "application/octet-stream" else "inline",
    )


def _as_jpeg(path: Path) -> bytes | None:
    with suppress(PawsError, OSError, ValueError, ImportError, IndexError):
        from paws_common.media.measures import measure
        from paws_common.media.views import as_jpeg, views

        return as_jpeg(views(path, measure(path), count=1, side=PREVIEW_SIDE)[0].picture)
    return None


def confined(workspace: Path, relative: str) -> Path:
    with suppress(OSError, ValueError, RuntimeError):
        root = workspace.parent.resolve() / workspace.name
        # Before resolving too: on Windows, merely looking at a network path signs in to its host.
        if (root / relative).is_relative_to(root):
            path = (root / relative).resolve(strict=True)
            if path.is_relative_to(root) and path.is_file() and os.access(path, os.R_OK):
                return path
    raise UsageError("unknown_file", "The run's workspace has no such file.")
