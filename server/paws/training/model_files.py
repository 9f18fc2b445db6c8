"""Finds a model's files, in a folder or on Hugging Face."""

from pathlib import Path

from paws.training.extra import require_packages
from paws_schemas.errors import UsageError

# Repositories also hold ONNX copies and training logs, several times the size of the model.
NEEDED = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]


def model_folder(model: str) -> Path:
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _download(model)
    if not (folder / "config.json").is_file():
        raise UsageError(
            "not_a_model",
            f"{folder} has no config.json, so it is not a model.",
            "Give a Hugging Face name, or the `model` folder that `paws train` wrote.",
        )
    return folder


def _download(name: str) -> Path:
    require_packages("huggingface_hub")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=NEEDED))
    except Exception as error:  # The hub's errors share no base class.
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(
            "model_not_found",
            f"{name} is not a folder, and Hugging Face did not give it: {cause}",
            "Check the name and the network. A gated model needs HF_TOKEN.",
        ) from error
