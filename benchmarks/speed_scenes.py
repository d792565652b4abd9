"""find_primitives beside CGAL's normals and RANSAC and an earlier release, and on several views."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from accuracy_fusion import crowded_table
from cgal_peer import detect
from timing import Row, median_seconds
from uncropped import GROUPS, uncropped_frames

from geon_lab import RangeImage, find_primitives
from geon_lab.experiments.scenes.model_scores import POSES, TOUR, as_reported
from geon_lab.experiments.scenes.scene_scores import score_scene, summarize
from geon_lab.experiments.scenes.scene_sets import Labelled, osd_names, osd_scene, simulated_scenes
from geon_lab.geometry.poses import transformed
from geon_lab.paths import data_folder
from geon_lab.simulation.built import BUILT, built_object
from geon_lab.simulation.tabletop import view_from

ROOT = Path(__file__).parents[1]
RELEASE = "a3430b7"  # 0.3.0, the last before the segmenter ran once, and in 8 bits
# What a release is timed by, in a process of its own. It prints its mean over some frames.
TIMER = """
import sys, numpy as np, geon_lab as gl
from functools import partial
from timing import median_seconds
images = map(gl.RangeImage, np.load(sys.argv[1]))
print(np.mean([median_seconds(partial(gl.find_primitives, image), 3) for image in images]))
"""


def beside_release(row: Row, scenes: Sequence[Labelled], folder: str) -> Row:
    np.save(frames := Path(folder, "frames.npy"), [scene.image.points for scene in scenes])
    path = {"PYTHONPATH": os.pathsep.join([folder, str(Path(__file__).parent)])}
    command = [sys.executable, "-c", TIMER, frames]
    seconds = subprocess.check_output(command, cwd=folder, env=os.environ | path)
    return row._replace(peer="geon_lab 0.3.0", peer_seconds=float(seconds), target="2×")


def fusing() -> Iterator[Row]:
    """Time each added view beside that view alone, and four beside CGAL on their points."""
    rng, alone, added, whole, theirs = np.random.default_rng(0), [], [], [], []
    for kind in BUILT:
        solids, scene, images = built_object(kind, rng), None, []
        for stand in [*TOUR, *rng.integers(len(POSES), size=26)]:
            images.append(image := view_from(POSES[stand], solids, rng).image)
            add = partial(find_primitives, image, as_reported(POSES[stand], rng), scene)
            alone.append(median_seconds(partial(find_primitives, image), 1))
            added.append(median_seconds(add, 1))
            scene = add()
        whole.append(sum(added[-30:-26]))
        cloud = np.vstack([transformed(images[k].points, scene.poses[k]) for k in range(4)])
        theirs.append(detect(RangeImage(cloud), np.zeros(cloud.shape[:2]))[1])
    alone, added = (
        np.reshape(seconds, (len(BUILT), 30)).mean(axis=0) for seconds in (alone, added)
    )
    yield Row("adding a second view", added[1], "that view alone", alone[1], "0.5×")
    yield Row("adding a thirtieth", added[-1], "that view alone", alone[-1], "0.5×")
    yield Row("four views", np.mean(whole), "CGAL, on their points", np.mean(theirs), "10×")
    yield Row("next_view, of 24", median_seconds(partial(scene.next_view, POSES)))
    solids = crowded_table(rng)
    first, second = (view_from(POSES[stand], solids, rng).image for stand in (0, 2))
    unposed = median_seconds(partial(find_primitives, second, after=find_primitives(first)))
    itself = median_seconds(partial(find_primitives, second))
    yield Row("adding a view without a pose", unposed, "that view alone", itself, "0.5×")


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
    sets = {"176×144, simulated tabletop": list(simulated_scenes("tabletop", 20))}
    sets["640×480, simulated tabletop"] = list(simulated_scenes("kinect", 8))
    if (data_folder() / "range/osd").is_dir():
        sets["640×480, every second OSD scene"] = [*map(osd_scene, osd_names()[::2])]
    if (data_folder() / "range/wild").is_dir():
        frames = [frame for group in GROUPS for frame in uncropped_frames(group)]
        sets["640×480, every second uncropped frame"] = [
            Labelled(frame.image, frame.labels, frame.objects["shape"].to_dict())
            for frame in frames
            if frame.image.shape == (480, 640)
        ][::2]
    sets["1280×720, simulated tabletop"] = list(simulated_scenes("realsense", 3))
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "geon_lab"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for work, scenes in sets.items():
            yield (row := beside_cgal(work, scenes))
            yield beside_release(row, scenes, folder)
    yield from fusing()
