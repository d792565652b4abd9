"""Camera files: JSON or YAML from many programs, RealSense metadata, or a bare matrix.

The programs name the same few fields differently, so one reader looks each up under all its names.
"""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from geon_lab.errors import InputError
from geon_lab.geometry.camera import Camera
from geon_lab.sensors.formats.text_tables import open_text, parse_table
from geon_lab.sensors.limits import check_size

_LONGEST_FILE = 2**26  # characters; BOP's files list thousands of images
# Each field's names, in lower case, without punctuation or a prefix such as "Camera.".
_NAMES = {
    "matrix": ("intrinsicmatrix", "cameramatrix", "camk", "k", "intrinsics", "intrinsic"),
    "cx": ("cx", "ppx", "xoffset"),
    "cy": ("cy", "ppy", "yoffset"),
    "width": ("width", "imagewidth", "resolutionx", "w"),
    "height": ("height", "imageheight", "resolutiony", "h"),
    "distortion": ("d", "coeffs"),
    "model": ("distortionmodel", "model", "type"),
}
_FISHEYE = "equidistant|fisheye|kannala"
_OPENCV_LENS = r"^$|plumb|rational|radtan|pinhole|opencv|(?<!inverse.)brown"


def read_camera_file(path: Path) -> dict[str, Camera]:
    """Return a file's cameras, by the name of the section that holds each."""
    try:
        if path.suffix.lower() == ".npy":
            return {"": camera_from_numbers(np.load(path, mmap_mode="r"))}
        with open_text(path) as file:
            return _parse(file.read(_LONGEST_FILE))
    except KeyError as error:
        raise InputError(f"the camera file {path.name} gives no {error}") from None
    except (ValueError, TypeError, ArithmeticError, EOFError) as error:
        raise InputError(f"{path.name} does not describe a camera: {error}") from None


def camera_from_numbers(numbers: Any, **others: Any) -> Camera:
    """Make a camera of fx, fy, cx and cy, perhaps with width and height, or of its matrix."""
    try:
        values = np.asarray(numbers, dtype=float).ravel()
    except (ValueError, TypeError):
        values = np.empty(0)
    if values.size in (9, 12, 16):  # a 3×4 or 4×4 matrix has the camera's in its corner
        matrix = values.reshape(-1, 3 if values.size == 9 else 4)
        return Camera.from_matrix(matrix[:3, :3], **others)
    if values.size not in (4, 6):
        raise InputError("a camera takes fx,fy,cx,cy, or those and width,height, or a 3×3 matrix")
    return Camera(*values[:4].tolist(), **(others | _size(*values[4:])))


def realsense_fields(content: str) -> dict[str, str]:
    """Return the ``key,value`` lines of a RealSense metadata file, with keys in lower case."""
    pairs = re.findall(r"^[ \t]*(\w[^,;\t\n]*)([,;\t])(.*)$", content.replace('"', ""), re.M)
    return {
        key.strip().lower(): value.split(mark)[0].strip().replace(",", ".")
        for key, mark, value in pairs
    }


@functools.lru_cache(maxsize=1)  # a data set's images share one long file
def _parse(content: str) -> dict[str, Camera]:
    if re.search(r'^[ "]*PPx[ "]*[,;\t]', content, re.M | re.I):
        document: Any = realsense_fields(content)
    elif re.search(r'^\s*\{\s*"', content, re.M):
        document = json.loads(content)
    elif re.search(r"^[ {']*[\w.']+ *:( *[{\[\d]|\s*-)", content, re.M):  # a key with numbers
        document = _load_yaml(content)
    else:
        values = parse_table(re.sub(r"\[|\],?", "", content).splitlines()).values
        return {"": camera_from_numbers(values[~np.isnan(values)])}
    cameras = {name: _camera(fields) for name, fields in _sections(document, "", {})}
    if not cameras:
        raise InputError("it has neither fx, fy, cx and cy nor a camera matrix")
    return cameras


def _load_yaml(content: str) -> Any:
    import yaml  # type: ignore[import-untyped]

    # OpenCV's dialect starts with %YAML:1.0, and needs no space after a key's colon.
    content = re.sub(r"^([\w.]+):", r"\1: ", re.sub(r"%YAML.*", "", content), flags=re.M)
    try:  # BaseLoader makes only text, lists and dictionaries, whatever the tags say
        return next(yaml.load_all(content, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise InputError(" ".join(str(error).split())) from None


def _sections(node: Any, name: str, outer: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each section that has intrinsics, with its fields and those of the ones around it."""
    if not isinstance(node, dict):
        return
    own: dict[str, Any] = {}
    for key, value in node.items():
        plain = re.sub(r".*\.|[\W_]", "", key.lower())
        if isinstance(value, dict):  # ROS and OpenCV put a matrix's numbers under "data"
            value = value.get("data", value)
        if plain == "distortion" and isinstance(value, dict):
            own |= {term.lower(): number for term, number in value.items()}
        # The lens's coefficients go by many names, most of which start alike.
        own.setdefault(
            "d" if plain.startswith("dist") and isinstance(value, list) else plain, value
        )
    if "fx" in own or isinstance(_field(own, "matrix"), list):
        yield name, outer | own
    else:
        for key, value in node.items():
            yield from _sections(value, f"{name}.{key}".lstrip("."), outer | own)


def _field(fields: dict[str, Any], field: str) -> Any:
    return next((fields[name] for name in _NAMES[field] if name in fields), None)


def _camera(fields: dict[str, Any]) -> Camera:
    if "fx" in fields:
        center = [_field(fields, "cx") or fields["cx"], _field(fields, "cy") or fields["cy"]]
        numbers = [fields["fx"], fields["fy"], *center]
    else:
        numbers = _field(fields, "matrix")
    size = _size(_field(fields, "width"), _field(fields, "height"))
    return camera_from_numbers(numbers, **size, **_lens(fields), depth_unit=_depth_unit(fields))


def _size(width: Any = None, height: Any = None) -> dict[str, Any]:
    if width is None or height is None:
        return {}
    if not (float(width).is_integer() and float(height).is_integer()):
        raise InputError("a camera's width and height must be whole numbers")
    check_size(int(float(width) * float(height)))
    return {"width": int(float(width)), "height": int(float(height))}


def _lens(fields: dict[str, Any]) -> dict[str, Any]:
    model = str(_field(fields, "model") or "").lower()
    fisheye = bool(re.search(_FISHEYE, model))
    names = ("k1 k2 k3 k4" if fisheye else "k1 k2 p1 p2 k3 k4 k5 k6").split()
    terms = _field(fields, "distortion")
    terms = terms if isinstance(terms, list) else [fields.get(name, 0) for name in names]
    terms = np.trim_zeros(np.array(terms, dtype=float).ravel(), "b").tolist()
    if not (terms or fisheye):
        return {}
    if not (fisheye or re.search(_OPENCV_LENS, model)):
        raise InputError(f"its lens model, {model}, is not OpenCV's or the equidistant one")
    return {"distortion": terms + [0.0] * (len(names) - len(terms)), "fisheye": fisheye}


def _depth_unit(fields: dict[str, Any]) -> float | None:
    """Return the metres in one unit of depth, which programs state in three ways."""
    per_metre = fields.get("depthmapfactor") or fields.get("pngdepthscale")  # ORB-SLAM, NICE-SLAM
    if not (scale := float(per_metre or fields.get("depthscale") or 0)):
        return None
    if not 0 < scale < np.inf:
        raise InputError(f"its depth scale must be positive, not {scale:g}")
    # Units in use are 0.01 mm to 1 cm, so the three ranges of depth_scale do not overlap.
    if per_metre or scale >= (1 if "intrinsicmatrix" in fields else 100):
        return 1 / scale  # units in a metre, as in Open3D
    return scale if scale < 0.01 else scale / 1000  # metres (RealSense), or millimetres (BOP)
