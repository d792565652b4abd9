"""Files of camera poses: BOP's, TUM's, and the three that Open3D writes."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from geon_lab.errors import InputError
from geon_lab.geometry.poses import ROUNDING, checked_pose, pose_from
from geon_lab.sensors.formats.text_tables import open_text, parse_table

LONGEST_WAIT = 0.05  # seconds between a frame and its pose; a hand moves a centimetre in that time
LAYOUTS = "BOP's scene_camera.json, TUM's lines of time x y z qx qy qz qw, or Open3D's trajectory"


def read_poses(path: Path, frames: Sequence[Path]) -> list[np.ndarray]:
    """Return each frame's camera-to-world pose, in metres.

    A frame is found by the time or the number in its name. Where the names have neither, there
    must be one pose for each, in order.
    """
    with open_text(path) as file:
        try:
            poses = (
                _from_json(text) if (text := file.read().strip())[:1] == "{" else _from_text(text)
            )
            return [checked_pose(poses[key]) for key in _keys(list(poses), frames)]
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} lacks {error}; poses are {LAYOUTS}") from None
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None


def _from_json(text: str) -> dict[float, np.ndarray]:
    """Both layouts go from world to camera. Open3D's is by columns, and BOP's in millimetres."""
    content = json.loads(text)
    if "parameters" in content:
        backs = {
            k: np.reshape(p["extrinsic"], (4, 4)).T for k, p in enumerate(content["parameters"])
        }
    else:
        backs = {
            number: pose_from(np.reshape(v["cam_R_w2c"], (3, 3)), np.ravel(v["cam_t_w2c"]) / 1000)
            for number, v in content.items()
        }
    return {float(number): np.linalg.inv(back) for number, back in backs.items()}


def _from_text(text: str) -> dict[float, np.ndarray]:
    lines = [line for line in text.splitlines() if line.strip() and line.lstrip()[0] != "#"]
    if [len(line.split()) for line in lines[:5]] == [3, 4, 4, 4, 4]:  # Open3D's .log
        numbers = np.array(" ".join(lines).split(), float)
        if len(numbers) % 19:
            raise InputError("its last pose is cut short")
        return {row[0]: row[3:].reshape(4, 4) for row in numbers.reshape(-1, 19)}
    # Open3D writes its first TUM pose on the line of the heading.
    rows, headings = parse_table(text.replace("<qw>", "<qw>\n").splitlines())
    if rows.shape[1] != 8 or not np.isfinite(rows).all():
        raise InputError(f"it is not {LAYOUTS}")
    if any(re.search(r"q_?w\W+q_?x", line, re.I) for _, line in headings):
        raise InputError("its quaternions start with qw, and TUM's end with it")
    if np.abs(np.linalg.norm(rows[:, 4:], axis=1) - 1).max() > ROUNDING:
        raise InputError("the last four numbers of each line must be a unit quaternion")
    turns = Rotation.from_quat(rows[:, 4:]).as_matrix()
    return {row[0]: pose_from(turn, row[1:4]) for row, turn in zip(rows, turns, strict=True)}


def _keys(times: list[float], frames: Sequence[Path]) -> list[float]:
    """Return the time or number of each frame's pose."""
    if not times:
        raise InputError("it has no poses")
    numbers = [float(["nan", *re.findall(r"\d+(?:\.\d+)?", frame.stem)][-1]) for frame in frames]
    nearest = [times[np.abs(np.subtract(times, number)).argmin()] for number in numbers]
    is_found = np.abs(np.subtract(nearest, numbers)) <= LONGEST_WAIT
    if is_found.all() and len(set(numbers)) == len(numbers):
        return nearest
    if len(times) == len(frames):
        return times
    raise InputError(
        f"it has {len(times)} poses for {len(frames)} frames, and none with the time or the number "
        f"in the name {frames[int(is_found.argmin())].name}"
    )
