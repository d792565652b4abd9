"""Point clouds in files: PCD, PLY and XYZ. Each reader returns (n, 3), or (H, W, 3) if it can."""

import io
import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from geon_lab.errors import InputError
from geon_lab.sensors.formats.text_tables import Table, parse_table
from geon_lab.sensors.limits import check_size


def read_pcd(path: Path) -> np.ndarray:
    """Read an ascii, binary or compressed PCD file."""
    from pypcd4 import Encoding, MetaData, PointCloud

    with path.open("rb") as file:
        lines = _header_lines(file, last="DATA")
        header = MetaData.parse_header(_completed(lines))
        check_size(header.points)
        fields = header.build_dtype().names or ()
        columns = _xyz_columns(fields)
        if header.data == Encoding.ASCII:  # pypcd4 takes single spaces only
            values = parse_table(io.TextIOWrapper(file, "utf-8", "replace")).values
            points = values[:, columns]
        else:
            content: Any = file
            if not set(header.compose_header().splitlines()[:7]) <= set(lines):  # an older header
                content = io.BytesIO(header.compose_header().encode() + file.read())
            content.seek(0)
            cloud = PointCloud.from_fileobj(content).pc_data
            points = np.stack([cloud[fields[k]] for k in columns], axis=-1)
    _check_count(len(points), header.width * header.height)
    if min(header.height, header.width) > 1:
        return points.reshape(header.height, header.width, 3)
    return _seen_from(points, header.viewpoint)


def read_ply(path: Path) -> np.ndarray:
    """Read the vertices of an ascii or binary PLY file."""
    with path.open("rb") as file:
        header = "\n".join(_header_lines(file, last="end_header"))
        vertices = re.search(r"^element\s+vertex\s+(\d+)(.*?)^(element|end_)", header, re.M | re.S)
        if vertices is None:
            raise InputError("its header lists no vertices")
        count, fields = int(vertices[1]), re.findall(r"^property.*\s(\S+)$", vertices[2], re.M)
        check_size(count)
        columns = _xyz_columns(tuple(fields))
        vertices_first = "\nelement" not in header[: vertices.start()]
        if vertices_first and re.search(r"^format\s+ascii", header, re.M):
            # The RealSense Viewer spreads a vertex over several lines, which trimesh misreads.
            values = np.fromfile(file, sep=" ", count=count * len(fields))
            _check_count(len(values) // len(fields), count)
            return values.reshape(count, len(fields))[:, columns]
        from trimesh.exchange.ply import load_ply

        # PCL always lists faces, even none, and trimesh fails on an empty element.
        kept = re.sub(r"^element\s+\w+\s+0\n(property.*\n)*", "", header, flags=re.M)
        content = file if kept == header else io.BytesIO(f"{kept}\n".encode() + file.read())
        content.seek(0)
        return load_ply(content, fix_texture=False, skip_materials=True)["vertices"]


def points_from_table(table: Table) -> np.ndarray:
    """Take the columns headed x, y and z, or else the first three."""
    values = table.values
    for _, heading in reversed(table.headings):
        bare = re.sub(r"\(.*?\)|\[.*?\]|_mm?\b|^[#%/\s]+", "", heading.lower())
        names = [
            name.strip()
            for name in re.split(r"[,;\t]" if re.search("[,;\t]", bare) else " +", bare.strip(" "))
        ]
        if {"x", "y", "z"} <= set(names) and len(names) <= values.shape[1]:
            return values[:, _xyz_columns(tuple(names))]
    values = values[:, ~np.isnan(values).all(axis=0)]
    if values.shape[1] < 3:
        raise InputError(f"it has {values.shape[1]} columns: neither x, y, z nor a grid of depths")
    return values[:, :3]


def _header_lines(file: BinaryIO, last: str) -> list[str]:
    lines = []
    for _ in range(1000):
        lines.append(file.readline(1000).decode("utf-8-sig", "replace").strip())
        if lines[-1].startswith(last):
            return lines
    raise InputError(f"it is truncated or of another format: no {last} line ends its header")


def _completed(header: list[str]) -> list[str]:
    """Read a PCD header as PCL does: it ignores VERSION, and COUNT and WIDTH may be left out."""
    given = {key: values for key, *values in map(str.split, filter(None, header))}
    defaults = {"COUNT": ["1"] * len(given["FIELDS"]), "WIDTH": given["POINTS"]}
    return [" ".join([key, *v]) for key, v in (defaults | given).items() if key != "VERSION"]


def _xyz_columns(fields: tuple[str, ...]) -> list[int]:
    names = [field.lower() for field in fields]
    if not {"x", "y", "z"} <= set(names):
        raise InputError(f"it has no x, y and z, only {', '.join(fields)}")
    return [names.index(axis) for axis in "xyz"]


def _check_count(found: int, promised: int) -> None:
    if found != promised:
        raise InputError(f"it is truncated or damaged: {found:,} points of {promised:,} are there")


def _seen_from(points: np.ndarray, viewpoint: tuple[float, ...]) -> np.ndarray:
    """Undo the sensor's pose, which PCD gives as x, y, z and a quaternion w, x, y, z."""
    if viewpoint == (0, 0, 0, 1, 0, 0, 0):
        return points
    from scipy.spatial.transform import Rotation

    rotation = Rotation.from_quat(viewpoint[3:], scalar_first=True).as_matrix()
    return (points - viewpoint[:3]) @ rotation
