"""Save and load fitted estimators as ``.npz`` files, without pickles.

A file holds plain arrays and one JSON description. It names its stages, and loading builds only
those in the caller's fixed list, so opening a file never runs code from it.
"""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from geon_lab.files import write_npz

FORMAT = 4
LARGEST_FILE = 2**31  # bytes once unpacked

Estimator = TypeVar("Estimator", bound=BaseEstimator)
# Makes today's stage from the parameters and the learned attributes in an older file.
Migration = Callable[[dict[str, Any], dict[str, Any]], BaseEstimator]


def save_estimator(path: str | Path, estimator: BaseEstimator, stages: Iterable[type]) -> None:
    """Write the parameters and learned (``name_``) attributes of an estimator and its stages."""
    known = {type(estimator), *stages}
    arrays: dict[str, Any] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray):
            if value.dtype == object:  # labels from pandas arrive like this
                return {"objects": [describe(item) for item in value]}
            arrays[name := f"array_{len(arrays)}"] = value
            return {"array": name}
        if type(value) in (list, tuple):
            return {type(value).__name__: [describe(item) for item in value]}
        if type(value) is dict:
            return {"dict": [[describe(k), describe(v)] for k, v in value.items()]}
        if type(value) not in known:
            raise ValueError(
                f"cannot save a {type(value).__name__}: a saved file may hold only the stages "
                + ", ".join(sorted(stage.__name__ for stage in known))
            )
        learned = {k: v for k, v in vars(value).items() if _is_learned(k)}
        return {
            "stage": type(value).__name__,
            "parameters": {k: describe(v) for k, v in value.get_params(deep=False).items()},
            "learned": {k: describe(v) for k, v in learned.items()},
        }

    description = json.dumps(describe(estimator))
    write_npz(Path(path), {"format": FORMAT, "estimator": description, **arrays})


def load_estimator(
    path: str | Path,
    cls: type[Estimator],
    stages: Iterable[type],
    migrations: Mapping[int, Mapping[str, Migration]] | None = None,
) -> Estimator:
    """Read what `save_estimator` wrote; the file must hold a ``cls``.

    ``migrations[format][name]`` rebuilds a stage that has changed since that format.
    """
    known = {stage.__name__: stage for stage in (cls, *stages)}

    def build(node: Any) -> Any:
        match node:
            case {"array": name}:
                return file[name]
            case {"objects": items}:
                return np.array([build(item) for item in items], dtype=object)
            case {"list": items}:
                return [build(item) for item in items]
            case {"tuple": items}:
                return tuple(build(item) for item in items)
            case {"dict": pairs}:
                return {build(k): build(v) for k, v in pairs}
            case {"stage": name, "parameters": parameters, "learned": learned}:
                parameters = {k: build(v) for k, v in parameters.items()}
                learned = {k: build(v) for k, v in learned.items() if _is_learned(k)}
                if migrate := (migrations or {}).get(int(file["format"]), {}).get(name):
                    return migrate(parameters, learned)
                if name not in known:
                    raise ValueError(f"it names the stage {name!r}, which is unknown here")
                stage = known[name](**parameters)
                vars(stage).update(learned)
                return stage
        return node

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_FILE:
                raise ValueError(f"it unpacks to more than {LARGEST_FILE // 2**30} GiB")
        with np.load(path, allow_pickle=False) as file:
            if "estimator" not in file:
                raise ValueError("it is not a saved model")
            if not 1 <= int(file["format"]) <= FORMAT:
                raise ValueError(
                    f"it has format {file['format']}, and this release reads up to {FORMAT}"
                )
            estimator = build(json.loads(str(file["estimator"])))
        if not isinstance(estimator, cls):
            raise ValueError(f"it holds a {type(estimator).__name__}")
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"cannot load {path} as a {cls.__name__}: {error}") from error
    return estimator


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
