"""The range images that come with the package, for a first try."""

from geon_lab.errors import InputError
from geon_lab.geometry.range_image import RangeImage
from geon_lab.paths import bundled
from geon_lab.sensors.range_files import read_range_image


def load_sample(name: str = "tabletop") -> RangeImage:
    """Open one of the simulated range images that come with the package.

    Parameters
    ----------
    name : {"tabletop", "cone"}
        One of each shape on a table, or the first frame of an SR4000 stream of a cone.

    Returns
    -------
    RangeImage

    Examples
    --------
    >>> load_sample("tabletop").depth.shape
    (144, 176)
    """
    folder = bundled("data/samples")
    match name:
        case "tabletop":
            return read_range_image(folder / "tabletop_depth.png", camera="sr4000")
        case "cone":
            return read_range_image(folder / "cone.srs", frame=0)
    raise InputError(f"there is no sample {name!r}; choose tabletop or cone")
