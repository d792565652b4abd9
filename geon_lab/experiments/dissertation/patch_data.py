"""The images of the dissertation's experiments: simulated, or the reader's labelled captures."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from geon_lab.geometry.range_image import RangeImage
from geon_lab.primitives.patches import ScaledPatches, trim
from geon_lab.sensors.captures import read_distinct_captures, save_labelled_capture
from geon_lab.simulation.noise import SR4000Model
from geon_lab.simulation.scenes import suspended_scene, upright_scene

THREE_SHAPES = ("sphere", "cone", "box")
RESTING_SHARE = 0.5  # the dissertation hung some objects and rested others, in untold numbers
TRAINING_PATCHES = 20_000  # cut from captures: about as many as the simulated scenes give
STREAMS = {"training": 1, "validation": 2, "test": 3}


class Example(NamedTuple):
    """A labelled image, trimmed to its parts."""

    image: RangeImage
    part_map: np.ndarray  # each pixel's part; 0 is background
    shapes: Mapping[int, str]  # each part's shape


def prepared(
    image: RangeImage, part_map: np.ndarray, shapes: Mapping[int, str], relief: float | None
) -> Example:
    """Trim a labelled image, and bring its wall up, since a far one takes most of the depth scale.

    The wall stops at the farthest pixel within the object's rim, and at least `relief` metres
    behind the nearest; None leaves it where it is. Some of those pixels still mix object and wall,
    so the simulated sensor's wall stops about 20 cm behind the object's front.
    """
    if relief is not None and not relief > 0:
        raise ValueError(f"relief must be a positive length in metres or None, not {relief}")
    if part_map.any():
        image, part_map = trim(image, part_map)
    surface = image.depth[ndimage.binary_erosion(part_map > 0) & np.isfinite(image.depth)]
    if relief is not None and surface.size:
        wall = max(surface.min() + relief, surface.max())
        image = RangeImage(image.points * np.minimum(wall / image.depth, 1)[..., np.newaxis])
    return Example(image, part_map, shapes)


@dataclass(frozen=True)
class PatchData:
    """Where training and held-out images come from. A seed picks one draw of them."""

    # A folder of labelled captures, of which a third of each shape is held out; or "" to simulate
    # a sphere, a cone and a box in turn, each alone before a wall.
    captures: str = ""
    n_training_scenes: int = 120  # simulated for each seed
    n_test_scenes: int = 45
    noise: float = 0.004  # metres at 1 m; with 0 no pixels mix either, as in section 6.1.5
    upright: bool = True  # the solids hang or rest upright, and otherwise hang any way up
    relief: float | None = 0.1  # the least metres from an object's front to its wall (`prepared`)

    def training(self, seed: int) -> list[Example]:
        """The images to learn from."""
        if self.captures:
            return self._split_captures(seed)[0]
        return self._simulate("training", self.n_training_scenes, seed)

    def validation(self, seed: int) -> list[Example]:
        """Simulated scenes on which to choose settings."""
        return self._simulate("validation", self.n_test_scenes, seed)

    def test(self, seed: int) -> list[Example]:
        """The images on which to report results."""
        if self.captures:
            return self._split_captures(seed)[1]
        return self._simulate("test", self.n_test_scenes, seed)

    def stride(self) -> int:
        """A training grid's spacing: the fewer the captures, the more patches each must give."""
        if not self.captures:
            return ScaledPatches().stride
        pixels = sum(example.part_map.size for example in self.training(0))
        return max(1, round(np.sqrt(pixels / TRAINING_PATCHES)))

    def export(self, folder: str | Path, seed: int) -> None:
        """Write one seed's images as labelled captures, in `training` and `test` under a folder."""
        splits = {Path(folder, "training"): self.training, Path(folder, "test"): self.test}
        if taken := [str(path) for path in splits if path.exists()]:
            raise FileExistsError(f"{taken[0]} exists already: export to a new folder")
        for path, images in splits.items():
            for example in images(seed):
                save_labelled_capture(path, *example)

    def _simulate(self, stream: str, n: int, seed: int) -> list[Example]:
        if n < len(THREE_SHAPES):
            raise ValueError(f"three shapes need at least 3 {stream} scenes, not {n}")
        sensor, examples = SR4000Model(self.noise, mixed_pixels=self.noise > 0), []
        for i in range(n):
            rng = np.random.default_rng([seed, STREAMS[stream], i])
            shape = THREE_SHAPES[i % len(THREE_SHAPES)]
            if self.upright:
                scene = upright_scene(shape, rng, sensor, resting=rng.random() < RESTING_SHARE)
            else:
                scene = suspended_scene(shape, rng, sensor)
            examples.append(prepared(scene.image, scene.part_map, scene.shapes, self.relief))
        return examples

    def _split_captures(self, seed: int) -> tuple[list[Example], list[Example]]:
        by_shapes = defaultdict(list)
        for image, ids, shapes in zip(*read_distinct_captures(self.captures), strict=True):
            by_shapes[frozenset(shapes.values())].append(prepared(image, ids, shapes, self.relief))
        rng = np.random.default_rng(seed)
        training, test = [], []
        for names, examples in by_shapes.items():
            n_test = round(len(examples) / 3) if names else 0
            order = rng.permutation(len(examples))
            test += [examples[i] for i in order[:n_test]]
            training += [examples[i] for i in order[n_test:]]
        if not test:
            raise ValueError(
                f"{self.captures} needs at least two labelled captures of a shape: "
                "one to train, one to test"
            )
        return training, test
