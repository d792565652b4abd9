"""Fetch the public data sets that the lessons can use. None of them travels with the project."""

import errno
import io
import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import numpy as np
import pooch
from PIL import Image
from pypcd4 import PointCloud
from tqdm.auto import tqdm

from geon_lab.files import locked, write_together, write_whole
from geon_lab.paths import data_folder
from geon_lab.sensors.range_files import blaming

COIL_SITE = "https://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100"
OSD_SITE = (
    "https://raw.githubusercontent.com/PointCloudLibrary/data/"
    "f19bd9a2a1de55a26f70527606edb68e4088cc74/segmentation/mOSD"
)
# The scenes that have shape labels. Where no checksum is known, the commit above fixes the file.
OSD_SCENES = [f"learn{n}" for n in range(45)] + [f"test{n}" for n in range(0, 64, 3)]
SHA256 = {
    "coil-20-proc.zip": "517c5594820eb40066ba0ff6842e7f09392bf7fde849bf9cb9c28445b0f29e88",
    "coil-100.zip": "fcb4b8b01c0778f416d8d7a09f45082c4f7075cc74743dcddd5c44307bd4afe7",
    "learn0.pcd": "e103378b01afaa96bc6f40760074e578f9f65da0c1f8db2b8e078cfa880e0f51",
    "test63.pcd": "80efecf0c993e6c9206e0baf3db1ae8fd8eb606660ee0095599cd23e14ba4765",
}


def download(name: str) -> Path:
    """Fetch ``coil-20``, ``coil-100`` or ``osd`` into the data folder, and return its folder.

    The folder appears only when it is complete. One that is there already is left alone.
    """
    data_sets: dict[str, tuple[str, Callable[[Path], None]]] = {
        "coil-20": ("views/coil-20-proc", lambda to: _fetch_coil("coil-20/coil-20-proc.zip", to)),
        "coil-100": ("views/coil-100", lambda to: _fetch_coil("coil-100/coil-100.zip", to)),
        "osd": ("range/osd", _fetch_osd),
    }
    if name not in data_sets:
        raise ValueError(f"unknown data set {name!r}: choose from {', '.join(data_sets)}")
    place, fetch = data_sets[name]
    folder = data_folder() / place
    with locked(folder.parent):  # a second download waits, and then finds the first one's work
        if folder.is_dir() and any(folder.glob("*.png")):
            return folder
        partial = folder.with_name(f"{folder.name}.partial")
        partial.mkdir(exist_ok=True)
        fetch(partial)
        if not folder.is_dir():
            return partial.rename(folder)
        for file in partial.glob("*.png"):  # the reader made the folder, and may use it too
            if not (folder / file.name).exists():
                file.rename(folder / file.name)
        shutil.rmtree(partial)
        return folder


def _retrieve(url: str, folder: Path) -> Path:
    name = PurePosixPath(url).name
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(
            pooch.retrieve(url, SHA256.get(name), name, folder, progressbar=name[-3:] == "zip")
        )
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):  # the disk's fault
            raise OSError(error.errno, error.strerror, str(folder / name)) from None
        raise OSError(f"could not fetch {url}; run the command again to go on ({error})") from None


def _fetch_coil(archive: str, folder: Path) -> None:
    path = _retrieve(f"{COIL_SITE}/{archive}", folder)
    with zipfile.ZipFile(path) as members:
        for member in members.namelist():
            # COIL-100 also holds two scripts.
            if re.fullmatch(r"obj\d+__\d+\.png", name := PurePosixPath(member).name):
                write_whole(folder / name, members.read(member))
    path.unlink()


def _fetch_osd(folder: Path) -> None:
    for scene in tqdm(OSD_SCENES, unit="scene", disable=None):
        depth_file = folder / f"{scene}_depth.png"
        if depth_file.exists():
            continue
        path = _retrieve(f"{OSD_SITE}/{scene.rstrip('0123456789')}/{scene}.pcd", folder)
        try:
            with blaming(path):
                cloud = PointCloud.from_path(path)
                fields = cloud.pc_data.reshape(cloud.metadata.height, cloud.metadata.width)
                depth = np.rint(1000 * np.nan_to_num(fields["z"])).astype(np.uint16)
                # The labels of empty points are arbitrary.
                labels = np.where(depth > 0, fields["label"], 0).astype(np.uint8)
            # The depth file marks the scene as done, so it takes its name last.
            write_together({folder / f"{scene}_label.png": _png(labels), depth_file: _png(depth)})
        finally:
            path.unlink(missing_ok=True)


def _png(pixels: np.ndarray) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), format="png")
    return file.getvalue()
