"""A stand-in for ComfyUI's HTTP interface. It checks graphs as ComfyUI does, and draws discs instead of sampling.

Time passes when /queue is asked: a job waits, runs, and is then finished. `script` is a list of what becomes of
the next jobs, or a function from a graph to one of: "draw", "black", "crash", "empty", "forget", "restart",
"interrupt", "hold", "junk".
"""

import json
import re
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

from tests.support.generated_media import black, png, scene
from tests.support.loopback import HANG_UP, Loopback

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Each node's inputs, with the type of those that are links, and its outputs.
_NODES = {
    "CheckpointLoaderSimple": ("ckpt_name", "MODEL CLIP VAE"),
    "CLIPTextEncode": ("text clip:CLIP", "CONDITIONING"),
    "EmptyLatentImage": ("width height batch_size", "LATENT"),
    "EmptyImage": ("width height batch_size color", "IMAGE"),
    "LoadImage": ("image", "IMAGE MASK"),
    "ImageScale": ("image:IMAGE upscale_method width height crop", "IMAGE"),
    "VAEEncode": ("pixels:IMAGE vae:VAE", "LATENT"),
    "VAEDecode": ("samples:LATENT vae:VAE", "IMAGE"),
    "KSampler": (
        "model:MODEL positive:CONDITIONING negative:CONDITIONING latent_image:LATENT "
        "seed steps cfg sampler_name scheduler denoise",
        "LATENT",
    ),
    "SaveImage": ("images:IMAGE filename_prefix", ""),
}


def input_of(graph, class_type, name):
    return next((node["inputs"][name] for node in graph.values() if node["class_type"] == class_type), None)


class ComfyUIStandIn(Loopback):
    def __init__(self, script=None):
        super().__init__()
        self.script = script or []
        self.checkpoints = ["watercolour.safetensors", "photo.safetensors"]
        self.graphs, self.ids, self.interrupted = [], [], []
        self.uploads, self.outputs, self.history = {}, {}, {}
        self.pending, self.running = [], None
        self._cached = (None, None)
        self._down_for = 0

    def reference_of(self, graph):
        return self.uploads.get(input_of(graph, "LoadImage", "image"))

    def answer(self, method, path, headers, body):
        if self._down_for:
            self._down_for -= 1
            return HANG_UP
        url = urlsplit(path)
        match method, url.path.strip("/").split("/"):
            case "POST", ["prompt"]:
                return self._accept(json.loads(body))
            case "GET", ["queue"]:
                self._advance()
                running = [self.running] if self.running else []
                return 200, {"queue_running": _listed(running), "queue_pending": _listed(self.pending)}
            case "POST", ["queue"]:
                self.pending = [job for job in self.pending if job["id"] not in json.loads(body)["delete"]]
                return 200, b""
            case "POST", ["interrupt"]:
                # As on older servers, whichever job is running is stopped.
                if self.running:
                    self.interrupted.append(self.running["id"])
                    self._finish("interrupt")
                return 200, b""
            case "GET", ["history", job_id]:
                return 200, {job_id: self.history[job_id]} if job_id in self.history else {}
            case "GET", ["view"]:
                content = self.outputs.get(dict(parse_qsl(url.query))["filename"])
                return (200, content) if content else (404, b"")
            case "POST", ["upload", "image"]:
                return self._store(headers, body)
            case "GET", ["models"]:
                return 200, ["checkpoints", "loras"]
            case "GET", ["models", "checkpoints"]:
                return 200, self.checkpoints
        return 404, b""

    def _store(self, headers, body):
        form = message_from_bytes(f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body)
        part = next(
            part for part in form.get_payload() if part.get_param("name", header="content-disposition") == "image"
        )
        name, content = part.get_filename(), part.get_payload(decode=True)
        if self.uploads.get(name, content) != content:
            name = name.replace(".", " (1).")
        self.uploads[name] = content
        return 200, {"name": name, "subfolder": "", "type": "input"}

    def _accept(self, request):
        graph, job_id = request["prompt"], request["prompt_id"]
        if not _UUID.fullmatch(job_id):
            return _rejection("invalid_prompt_id", "prompt_id must be a UUID")
        if unknown := [node["class_type"] for node in graph.values() if node["class_type"] not in _NODES]:
            return _rejection("invalid_prompt", f"Cannot execute because node {unknown[0]} does not exist.")
        savers = [key for key, node in graph.items() if node["class_type"] == "SaveImage"]
        if not savers:
            return _rejection("prompt_no_outputs", "Prompt has no outputs")
        faults = [self._faults(graph, key) for key in savers]
        node_errors = {key: fault for found in faults for key, fault in found.items()}
        if all(faults):
            return _rejection("prompt_outputs_failed_validation", "Prompt outputs failed validation", node_errors)
        fate = self.script(graph) if callable(self.script) else self.script.pop(0) if self.script else "draw"
        self.graphs.append(graph)
        self.ids.append(job_id)
        valid = [key for key, found in zip(savers, faults, strict=True) if not found]
        self.pending.append({"number": len(self.ids), "id": job_id, "graph": graph, "savers": valid, "fate": fate})
        return 200, {"prompt_id": job_id, "number": len(self.ids), "node_errors": node_errors}

    def _faults(self, graph, key):
        node, found, errors = graph[key], {}, []
        choices = {("CheckpointLoaderSimple", "ckpt_name"): self.checkpoints, ("LoadImage", "image"): self.uploads}
        for name, _, link_type in (each.partition(":") for each in _NODES[node["class_type"]][0].split()):
            value, allowed = node["inputs"].get(name), choices.get((node["class_type"], name))
            if value is None:
                errors.append(("required_input_missing", "Required input is missing", name))
            elif link_type:
                found |= self._faults(graph, value[0])
                if _NODES[graph[value[0]]["class_type"]][1].split()[value[1]] != link_type:
                    errors.append(("return_type_mismatch", "Return type mismatch between linked nodes", name))
            elif allowed is not None and value not in allowed:
                errors.append(("value_not_in_list", "Value not in list", f"{name}: '{value}' not in {list(allowed)}"))
        if errors:
            told = [dict(zip(("type", "message", "details"), error, strict=True)) for error in errors]
            found[key] = {"errors": told, "dependent_outputs": [], "class_type": node["class_type"]}
        return found

    def _advance(self):
        if self.running and self.running["fate"] != "hold":
            self._finish(self.running["fate"])
        elif not self.running and self.pending:
            self.running = self.pending.pop(0)

    def _finish(self, fate):
        job, self.running = self.running, None
        if fate in ("forget", "restart"):
            self.pending, self.history, self._down_for = [], {}, 2 if fate == "restart" else 0
            return
        where = {"prompt_id": job["id"], "node_id": "sampler", "node_type": "KSampler"}
        crash = {**where, "exception_type": "torch.OutOfMemoryError", "exception_message": "Allocation on device\n"}
        fault = {"crash": ["execution_error", crash], "interrupt": ["execution_interrupted", where]}.get(fate)
        self.history[job["id"]] = {
            "prompt": _listed([job])[0],
            "outputs": {} if fault or fate == "empty" else self._draw(job, fate),
            "status": {
                "status_str": "error" if fault else "success",
                "completed": not fault,
                "messages": [fault or ["execution_success", {"prompt_id": job["id"]}]],
            },
        }

    def _draw(self, job, fate):
        graph = job["graph"]
        if graph != self._cached[0]:
            sized = next(node["inputs"] for node in graph.values() if "width" in node["inputs"])
            size = (sized["width"], sized["height"])
            seed = input_of(graph, "KSampler", "seed")
            picture = black(size) if fate == "black" else scene(seed, size, self.reference_of(graph))
            name = f"{input_of(graph, 'SaveImage', 'filename_prefix')}_{len(self.outputs) + 1:05}_.png"
            self.outputs[name] = b"<html>Bad gateway</html>" if fate == "junk" else png(picture)
            file = {"filename": name, "subfolder": "", "type": "output"}
            self._cached = (graph, {key: {"images": [file]} for key in job["savers"]})
        return self._cached[1]


def _listed(jobs):
    return [[job["number"], job["id"], job["graph"], {}, job["savers"]] for job in jobs]


def _rejection(kind, message, node_errors=None):
    error = {"type": kind, "message": message, "details": "", "extra_info": {}}
    return 400, {"error": error, "node_errors": node_errors or {}}
