"""The kinds of model, and where to find the bundled ones."""

import os
from pathlib import Path

from streamer.errors import InvalidModel, needing_extra
from streamer.models.file import ModelFile
from streamer.models.interface import Model

BUNDLED = ("default", "papers")


def model_path(name_or_path: str | os.PathLike[str]) -> Path:
    if name_or_path in BUNDLED:
        return Path(__file__).parent / "data" / f"{name_or_path}.model"
    return Path(name_or_path)


def load_model(name_or_path: str | os.PathLike[str]) -> Model:
    return model_from(ModelFile.read(model_path(name_or_path)))


def model_from(file: ModelFile) -> Model:
    # Each kind is imported on demand, since each brings heavy libraries of its own.
    if file.kind == "compiled":
        from streamer.models.compiled.model import CompiledModel

        return CompiledModel(file)
    if file.kind == "papers":
        with needing_extra("papers", f"model {file.name}"):
            from streamer.models.papers.model import PapersModel

        return PapersModel(file)
    raise InvalidModel(
        f"model {file.name} is of a kind that this release does not know ({file.kind}): upgrade streamer"
    )
