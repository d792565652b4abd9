"""find_primitives beside CGAL's normals and RANSAC, and the simulator that trains it."""

import statistics
from collections.abc import Iterator, Sequence
from functools import partial

from cgal_peer import detect
from timing import Row, median_seconds
from uncropped import GROUPS, uncropped_frames

from geon_lab import find_primitives
from geon_lab.experiments.scenes.scene_scores import score_scene, summarize
from geon_lab.experiments.scenes.scene_sets import Labelled, osd_names, osd_scene, simulated_scenes
from geon_lab.paths import data_folder
from geon_lab.simulation.tabletop import tabletop_scene


def beside_cgal(work: str, scenes: Sequence[Labelled], target: str = "10×") -> Row:
    """Time both on every scene, and give the means: some scenes take us far longer than most."""
    theirs = [detect(scene.image, scene.part_map) for scene in scenes]
    ours = [find_primitives(scene.image) for scene in scenes]
    # The two answer differently, so the check is that both work and that speed costs us nothing.
    our_score, their_score = (
        summarize([score_scene(m, *s[1:]) for m, s in zip(models, scenes, strict=True)])["named"]
        for models in (ours, [model for model, _ in theirs])
    )
    assert our_score >= their_score > 20, (work, our_score, their_score)
    seconds = [median_seconds(partial(find_primitives, scene.image), 3) for scene in scenes]
    peer_seconds = statistics.mean(seconds for _, seconds in theirs)
    return Row(f"find_primitives, {work}", statistics.mean(seconds), "CGAL", peer_seconds, target)


def rows() -> Iterator[Row]:
    yield beside_cgal("176×144, simulated tabletop", list(simulated_scenes("tabletop", 20)))
    yield beside_cgal("640×480, simulated tabletop", list(simulated_scenes("kinect", 8)))
    if (data_folder() / "range/osd").is_dir():
        yield beside_cgal("640×480, every second OSD scene", [*map(osd_scene, osd_names()[::2])])
    if (data_folder() / "range/wild").is_dir():
        frames = [frame for group in GROUPS for frame in uncropped_frames(group)]
        scenes = [
            Labelled(frame.image, frame.labels, frame.objects["shape"].to_dict())
            for frame in frames
            if frame.image.shape == (480, 640)
        ]
        yield beside_cgal("640×480, every second uncropped frame", scenes[::2], "15×")
    yield beside_cgal("1280×720, simulated tabletop", list(simulated_scenes("realsense", 3)), "")
    yield Row("simulate a tabletop scene, 176×144", median_seconds(partial(tabletop_scene, 0)))
