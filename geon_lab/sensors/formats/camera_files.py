"""Camera files, understood whole or refused.

Every layout is a tree of named values. A value's name gives its *role*, such as fx or the lens's
coefficients, and the other words on its path say *whose* it is: ``depth_fx``, ``depth: {fx}`` and
``fx_depth`` are one field. Whoever has a focal length is a camera. A lens or camera field that no
camera takes is an error, since the sizes would be wrong without it.
"""

import functools
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.sensors.formats.named_values import named_values
from geon_lab.sensors.formats.text_tables import open_text
from geon_lab.sensors.limits import check_size

_LONGEST_FILE = 2**26  # characters; BOP's files list thousands of images
_PINHOLE = ("fx", "fy", "cx", "cy")
_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")  # in OpenCV's order
_FISHEYE_TERMS = ("k1", "k2", "k3", "k4")
# The names of each role, for a number, a list of numbers and a word. The first match counts.
_ROLES: dict[type, dict[str, str]] = {
    float: {
        "fx": "f_?x|fl_x",
        "fy": "f_?y|fl_y",
        "cx": "c_?x|ppx|x_offset",
        "cy": "c_?y|ppy|y_offset",
        **{term: term for term in _TERMS},
        "width": "width|resolution_x|w",
        "height": "height|resolution_y|h",
        "unit": "depth_map_factor|(png_)?depth_?(scale|factor|shift|units?)|factor_depth",
        "fisheye": "(is_|use_)?fish_?eye",
        "model": "model|type",
    },
    np.ndarray: {
        "lens": r"dist(ortion)?(_?coef[a-z]*)?|coef[a-z]*|^d",
        "matrix": r"(camera|intrinsics?)_?matrix|intrinsics?|mtx|k|m(?=\d)",
        "resolution": "resolution",
        "rectified": "projection_matrix|p$",
        "rectification": "rectification_matrix|r$",
    },
    str: {"model": "model|type|lens|projection|distor[st]ion"},
}
# Words that do not say whose a field is.
_COMMON = re.compile(
    r"cam(era)?|calib.*|intrinsics?|matrix|projection|dist(ortion)?|coef.*|lens|model|type"
    r"|param(eter)?s|image|img|px|pixels"
)
_NOT_THE_CAMERA = re.compile(r"\broi\.|std_dev")  # ROS's window; OpenCV's error bars
_ABOUT_THE_CAMERA = re.compile(
    r"distor|coef|fish_?eye|intrinsic|focal|principal|skew|radial|tangential|rectif|depth_unit"
    r"|(^|_)([fc][xyuv]|k\d*|p\d+|s[1-4]|xi|kc|tau_?[xy]|cod[xy]|d\d?)(_|$)"
)
_LIST_FOR_A_CAMERA = re.compile(r"^((depth|ir|colou?r|rgb)_)?(cam|camera|params)(_params)?$")
# Lens models. librealsense projects its "inverse" and "modified" Brown-Conrady as OpenCV does,
# but for applying the small tangential terms after the radial ones.
_OPENCV = re.compile(r"plumb|rational|rad.*tan|radial$|brown|^(opencv|full_opencv|perspective)$")
_FISHEYE = re.compile(r"equidistant|fish_?eye|kannala|^(equi|kb4)$")
_OTHER = re.compile(r"omni|theta|spher|equirect|ortho|prism|scaram|624|^(mei|ds|e?ucm|fov)$")


class _Field(NamedTuple):
    name: str  # as the file has it
    role: str
    value: Any


def read_camera_file(path: Path) -> dict[str, Camera]:
    """Return a file's cameras, each under the name of its section or its key."""
    try:
        if path.suffix.lower() == ".npy":
            return {"": camera_from_numbers(np.load(path, mmap_mode="r"))}
        with open_text(path) as file:
            return _cameras(file.read(_LONGEST_FILE))
    except OSError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise InputError(f"{path.name} is not read as a camera: {error}") from None


def camera_from_numbers(numbers: Any) -> Camera:
    """Make a camera of fx, fy, cx and cy, perhaps with width and height, or of its matrix."""
    try:
        values = np.asarray(numbers, dtype=float).ravel()
    except (ValueError, TypeError):
        values = np.empty(0)
    if values.size in (9, 12, 16):  # a 3×4 or 4×4 matrix has the camera's in its corner
        return Camera.from_matrix(values.reshape(-1, 3 if values.size == 9 else 4)[:3, :3])
    if values.size not in (4, 6):
        raise InputError("a camera takes fx,fy,cx,cy, or those and width,height, or a 3×3 matrix")
    return Camera(*values[:4].tolist(), **_size(*values[4:]))


@functools.lru_cache(maxsize=1)  # a data set's images share one long file
def _cameras(content: str) -> dict[str, Camera]:
    values = named_values(content)
    if [path for path, _ in values] == [()]:
        return {"": camera_from_numbers(values[0][1])}
    # ORB-SLAM rectifies a stereo pair, and its depth is in the camera that results.
    is_rectified = any(path == ("Camera", "fx") for path, _ in values)
    fields: dict[tuple[str, ...], list[_Field]] = defaultdict(list)  # by whose they are
    names: dict[tuple[str, ...], str] = {}  # of the cameras among those
    for path, value in values:
        name = ".".join(path)
        if _NOT_THE_CAMERA.search(name) or (is_rectified and path[0] in ("LEFT", "RIGHT")):
            continue
        role, rest = _role(path[-1], type(value))  # type: ignore[arg-type]
        owner = (*(word for section in path[:-1] for word in _own_words(section)), *rest)
        fields[owner].append(_Field(name, role, value))
        if role in ("fx", "matrix"):
            names.setdefault(owner, name if rest else ".".join(path[:-1]) or name)
    if not names:
        raise InputError("it has neither fx, fy, cx and cy nor a camera matrix")
    around = {owner[:k] for owner in names for k in range(len(owner) + 1)}
    if left := [f.name for o in fields for f in fields[o] if _matters(f, is_taken=o in around)]:
        raise InputError(_left_over(left))
    units = [f for o in fields if not o or o not in names for f in fields[o] if f.role == "unit"]
    cameras = {}
    for owner, name in names.items():
        outer = [f for k in range(len(owner)) if owner[:k] not in names for f in fields[owner[:k]]]
        own_roles = {field.role for field in fields[owner]} - {"model"}
        stated = _merged(fields[owner] + [f for f in outer + units if f.role not in own_roles])
        cameras[name] = _camera(stated)
        # Half of a stereo pair, in ROS: its depth is more often the rectified camera's.
        rectified, turn = stated.get("rectified"), stated.get("rectification")
        if rectified and turn and 0 < np.abs(turn.value).sum() != 3:
            matrix = rectified._replace(role="matrix")
            kept = [field for role, field in stated.items() if role in ("width", "height", "unit")]
            cameras[rectified.name] = _camera(_merged([matrix, *kept]))
    return cameras


def _snake_case(key: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower()))


@functools.lru_cache(maxsize=256)
def _own_words(key: str) -> tuple[str, ...]:
    return tuple(w for w in _snake_case(key).split("_") if w and not _COMMON.fullmatch(w))


@functools.lru_cache(maxsize=256)
def _role(key: str, kind: type) -> tuple[str, tuple[str, ...]]:
    """Return a key's role, or "", and its other words. A list's name may end in a number: K1."""
    key, end = _snake_case(key), "(?![a-z])" if kind is np.ndarray else "(?![a-z0-9])"
    for role, names in _ROLES[kind].items():
        if found := re.search(f"(?<![a-z0-9])({names}){end}", key):
            return role, _own_words(f"{key[: found.start()]}_{key[found.end() :]}")
    return "", ()


def _matters(field: _Field, is_taken: bool) -> bool:
    """Say whether the camera would be wrong without a field that has no role, or no camera."""
    if not isinstance(field.value, str) and not np.any(field.value):
        return False
    if not field.role:
        section, _, key = map(_snake_case, field.name.rpartition("."))
        if isinstance(field.value, np.ndarray) and _LIST_FOR_A_CAMERA.search(key):
            return True
        is_matrix = np.size(field.value) == 9 and field.value[0] > field.value[8] == 1
        return bool(is_matrix or _ABOUT_THE_CAMERA.search(key) or "distor" in section)
    if is_taken or field.role in ("width", "height", "resolution", "unit", "rectification"):
        return False
    word = str(field.value).lower()
    return field.role != "model" or bool(_FISHEYE.search(word) or _OTHER.search(word))


def _left_over(names: list[str]) -> str:
    return (
        f"{', '.join(names[:6])} would be left over. The lens models are OpenCV's and the "
        "equidistant one; delete whatever does not describe this depth image"
    )


def _merged(fields: list[_Field]) -> dict[str, _Field]:
    """Return one field for each role. A matrix stands for fx, fy, cx and cy."""
    stated: dict[str, _Field] = {}
    models = set()
    for name, role, value in fields:
        parts = {role: value} if role else {}
        if role == "matrix":
            pinhole = camera_from_numbers(value)
            parts = {key: getattr(pinhole, key) for key in _PINHOLE}
        elif role == "resolution":
            parts = dict(zip(("width", "height"), value, strict=True))
        elif role in ("model", "fisheye"):  # Kalibr has two: "pinhole", and its lens's
            models.add(str(value).lower() if role == "model" else "fisheye" if value else "opencv")
            parts = {}
        for key, part in parts.items():
            first = stated.setdefault(key, _Field(name, key, part))
            if first.value is not part and not _agree(first.value, part):
                raise InputError(f"{first.name} and {name} disagree, so keep just one camera's")
    return stated | {"model": _Field("model", "model", sorted(models))}


def _agree(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=1e-3)


def _camera(stated: dict[str, _Field]) -> Camera:
    values = {role: field.value for role, field in stated.items()}
    if missing := [role for role in _PINHOLE if role not in values]:
        raise InputError(f"it gives no {missing[0]!r}")
    size = _size(values.get("width"), values.get("height"))
    unit = _depth_unit(stated["unit"], stated["fx"].name) if values.get("unit") else None
    pinhole = {role: values[role] for role in _PINHOLE}
    return Camera(**pinhole, **size, **_lens(values), depth_unit=unit)


def _size(width: float | None = None, height: float | None = None) -> dict[str, Any]:
    if width is None or height is None:
        return {}
    if not (width.is_integer() and height.is_integer()):
        raise InputError("a camera's width and height must be whole numbers")
    check_size(int(width * height))
    return {"width": int(width), "height": int(height)}


def _lens(values: dict[str, Any]) -> dict[str, Any]:
    models = values["model"]
    fisheye = any(map(_FISHEYE.search, models))
    names = _FISHEYE_TERMS if fisheye else _TERMS
    named = [values.get(name, 0.0) for name in names]
    listed = values.get("lens", np.array(named)).tolist()
    terms = listed[: len(names)] + [0.0] * (len(names) - len(listed))
    for model in models:
        is_known = model == "pinhole" or (_FISHEYE if fisheye else _OPENCV).search(model)
        if _OTHER.search(model) or (any(terms) and not is_known):
            wanted = "a fisheye's" if fisheye else "OpenCV's or the equidistant one"
            raise InputError(f"its lens model, {model}, is not {wanted}")
    left = [term for term in _TERMS if values.get(term) and (term not in names or named != terms)]
    if fisheye and "p1" in values and "k4" not in values:  # in VINS the flag only means a mask
        left.append("fisheye")
    if left:
        raise InputError(_left_over(left))
    if any(listed[len(names) :]) or (any(terms) and len(listed) in (3, 6, 7)):
        raise InputError("its distortion is not 2, 4, 5 or 8 terms of OpenCV's, or a fisheye's 4")
    # OpenCV's calibration returns five terms or more, and its fisheye calibration four.
    is_four = len(listed) == 4 and any(terms[2:]) and not models
    if not fisheye and (is_four or (values.get("k4") and "k5" not in values)):
        raise InputError(
            "its four terms may be a fisheye's: add distortion_model, as equidistant for k1 to "
            "k4, or as plumb_bob for k1, k2, p1 and p2"
        )
    return {"distortion": terms, "fisheye": fisheye} if fisheye or any(terms) else {}


def _depth_unit(scale: _Field, matrix_name: str) -> float:
    """Return the metres in one unit of depth, which programs state in three ways."""
    name, value = _snake_case(scale.name), scale.value
    if not 0 < value <= (1 if "depth_unit" in name else 1e6):
        raise InputError(f"its {scale.name} must be a positive scale or unit, not {value:g}")
    if "depth_unit" in name:
        return value
    # Units in use are 0.01 mm to 1 cm, so the three ranges of depth_scale do not overlap.
    is_per_metre = re.search("factor|png|shift", name) or "intrinsic_matrix" in matrix_name
    if value >= (1 if is_per_metre else 100):
        return 1 / value  # as in Open3D and ORB-SLAM
    return value if value < 0.01 else value / 1000  # metres (RealSense), or millimetres (BOP)
