"""Score the view recogniser across meshes, heights and lamps, one look at a time.

Run as ``benchmarks/run accuracy positions``. It needs ``cad``, ``turns``, ``lights`` and ``eth-80``
in the data folder's ``views``. A view is named only if it is known and has the right label.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.metrics import pairwise_distances_argmin_min

from geon_lab import ViewRecognizer, read_photograph, read_photographs
from geon_lab.experiments.tables import table_path
from geon_lab.paths import data_folder
from geon_lab.simulation.mesh_views import mesh_views
from geon_lab.simulation.parts import part_mesh
from geon_lab.simulation.shading import Turntable
from geon_lab.trajectories import NetworkCutout
from geon_lab.trajectories.angles import angle_error
from geon_lab.trajectories.thresholding import box_of

PEER = "DINOv2, nearest view"
STRANGERS_ALLOWED = 0.1  # the peer's limit is set on the test's own strangers, which favours it
SPOILED = 0.02  # of the object's size: how far a spoiled mask's outline moves
# The cut-out refuses the bunny and the bike, and the tissue box and the viking make no even turn.
TURNED = ("apple1", "apple2", "dino", "dinosaur", "f1car", "runner")
LAMPS = (0, 3, 6, 9)  # each is learned in its turn

# Sets of views are tables, with the columns image, label, angle, position and rendered.
Answer = Callable[[pd.DataFrame], pd.DataFrame]  # gives each view a label, an angle and `known`


def table(images: list[np.ndarray], **columns: object) -> pd.DataFrame:
    usual = {"label": "stranger", "angle": np.nan, "position": "", "rendered": False}
    return pd.DataFrame({"image": pd.Series(images, dtype=object)} | usual | columns)


def ours(recognizer: ViewRecognizer, learned: pd.DataFrame) -> Answer:
    fit = recognizer.set_params(max_looks=1).fit
    fit(*(learned[name].tolist() for name in ("image", "label", "angle", "position", "rendered")))

    def answer(views: pd.DataFrame) -> pd.DataFrame:
        beliefs = map(recognizer.observe, views["image"])
        return pd.DataFrame(
            [{"label": b.label, "angle": b.angle, "known": b.known} for b in beliefs]
        )

    return answer


def peer(learned: pd.DataFrame, strangers: pd.DataFrame) -> Answer:
    from dinov2_tokens import dinov2

    def tokens(views: pd.DataFrame) -> np.ndarray:
        """Take them a picture at a time, so that the cache serves every test."""
        images = (np.asarray(image) for image in views["image"])
        return np.vstack([dinov2([on_black(image)])[0] for image in images])

    stored = tokens(learned)
    distances = pairwise_distances_argmin_min(tokens(strangers), stored)[1]
    limit = np.quantile(distances, STRANGERS_ALLOWED, method="lower")

    def answer(views: pd.DataFrame) -> pd.DataFrame:
        nearest, distances = pairwise_distances_argmin_min(tokens(views), stored)
        return learned.iloc[nearest].reset_index().assign(known=distances < limit)

    return answer


def on_black(image: np.ndarray) -> np.ndarray:
    return image[..., :3] * (image[..., 3:] > 127) if image.shape[-1] == 4 else image


def marks(answer: Answer, views: pd.DataFrame) -> pd.DataFrame:
    """Return a row a view: its object, whether the nearest is right and known, and the error."""
    found, truth = answer(views), views.reset_index()
    right = found["label"] == truth["label"]
    error = angle_error(found["angle"], truth["angle"])
    marked = {"label": truth["label"], "right": right, "known": found["known"], "error": error}
    return pd.DataFrame(marked)


def scores(marked: pd.DataFrame) -> dict[str, float]:
    named = marked["right"] & marked["known"]
    errors = marked.loc[named, "error"].dropna()
    shares = {"views": len(marked), "named": named.mean(), "nearest_right": marked["right"].mean()}
    return shares | {"median_error": errors.median(), "mean_error": errors.mean()}


def rows(test: str, method: str, marked: pd.DataFrame, passed: float) -> Iterator[dict]:
    """Yield a test's row, and then one for each of its objects."""
    yield {"test": test, "method": method, "strangers_passed": passed} | scores(marked)
    for label, own in marked.groupby("label"):
        yield {"test": f"{test}: {label}", "method": method} | scores(own)


def spoiled(image: np.ndarray, how: str, rng: np.random.Generator) -> np.ndarray:
    """Return a photograph with a worse mask; what it takes in is whatever the picture has there."""
    image = np.pad(image, [(16, 16), (16, 16), (0, 0)], "edge")
    mask = image[..., 3] > 127 if image.shape[2] == 4 else NetworkCutout().mask(image)
    step = SPOILED * max(mask[box_of(mask)].shape)
    depth = ndimage.distance_transform_edt(mask) - ndimage.distance_transform_edt(~mask)
    bumps = ndimage.gaussian_filter(rng.normal(size=mask.shape), 2 * step)
    worse = {
        "eroded": depth > step,
        "shifted": np.roll(mask, np.rint(step * rng.choice([-1, 1], 2)).astype(int), (0, 1)),
        "roughened": depth > step * bumps / bumps.std() * np.sqrt(np.pi / 2),  # `step` on average
    }
    return np.dstack([image[..., :3], 255 * worse[how].astype(np.uint8)])


def mesh_rows(folder: Path, strangers: pd.DataFrame, peers: bool) -> Iterator[dict]:
    """Learn the meshes alone, and show the photographs of their objects."""
    renders, photographs = [], []
    for own in sorted(path.parent for path in folder.glob("*/mesh.stl")):
        images, angles, positions = mesh_views(own / "mesh.stl")
        renders.append(
            table(images, label=own.name, angle=angles, position=positions, rendered=True)
        )
        listed = pd.read_csv(own / "views.csv")
        images = [read_photograph(own / name) for name in listed["file"]]
        # The list counts the camera's azimuth from +x, and `Turntable` from −y.
        photographs.append(table(images, label=own.name, angle=listed["azimuth"] + 90))
    learned, shown = pd.concat(renders), pd.concat(photographs)
    methods = {"defaults": ours(ViewRecognizer(), learned)}
    if peers:  # DINOv2 is slow, so it gets only the rest that the photographs show
        methods[PEER] = peer(learned[learned["position"].str.startswith("as modelled")], strangers)
        methods["published"] = ours(ViewRecognizer.as_published(), learned)
    for method, answer in methods.items():
        yield from rows("meshes", method, marks(answer, shown), answer(strangers)["known"].mean())
    for how in ("eroded", "shifted", "roughened"):
        rng = np.random.default_rng(0)
        worse = shown.assign(image=[spoiled(image, how, rng) for image in shown["image"]])
        marked = marks(methods["defaults"], worse)
        yield {"test": f"meshes, masks {how}", "method": "defaults"} | scores(marked)


def socket_rows() -> Iterator[dict]:
    """Learn the two look-alike sockets from their meshes, and show simulated photographs."""
    rng, renders, photographs = np.random.default_rng(0), [], []
    for label in (11, 21):
        images, angles, positions = mesh_views(mesh := part_mesh(label))
        renders.append(table(images, label=label, angle=angles, position=positions, rendered=True))
        poses = rng.uniform((0, 10), (360, 40), (60, 2))  # an angle and a height
        images = [Turntable(mesh, height, 160).photograph(angle, rng) for angle, height in poses]
        photographs.append(table(images, label=label, angle=poses[:, 0]))
    marked = marks(ours(ViewRecognizer(), pd.concat(renders)), pd.concat(photographs))
    yield {"test": "simulated sockets", "method": "defaults"} | scores(marked)


def look_alike_rows(eth: pd.DataFrame) -> Iterator[dict]:
    """Learn one or two of ETH-80's objects of a kind, and show the others of that kind."""
    for n_learned in (1, 2):
        marked, passed = [], []
        for _, kind in eth.groupby(eth["label"].str.rstrip("0123456789")):
            own = kind["label"].isin(kind["label"].unique()[:n_learned])
            answer = ours(ViewRecognizer(), kind[own][::2])
            marked.append(marks(answer, kind[own][1::2]))
            passed.append(answer(kind[~own])["known"].mean())
        row = {"test": f"{n_learned} of a kind", "method": "defaults"}
        yield row | {"strangers_passed": np.mean(passed)} | scores(pd.concat(marked))


def photograph_tests(views: Path) -> dict[str, list[tuple[pd.DataFrame, pd.DataFrame]]]:
    """Return each test's pairs of learned and shown photographs."""
    turns = []
    for turn in (turn for label in TURNED for turn in sorted(views.glob(f"turns/{label}/[0u]*"))):
        files = sorted(turn.glob("*.jpg"))
        angles = [float(f.stem.removesuffix("deg")) if "deg" in f.stem else np.nan for f in files]
        images = list(map(read_photograph, files))
        turns.append(table(images, label=turn.parent.name, angle=angles, position=turn.name))
    heights = pd.concat(turns)
    first = heights[(heights["position"] == "0") & (heights.index % 2 == 0)]
    above = heights[heights["position"].isin(["up16", "up30", "up39"])]
    above = above.fillna({"angle": pd.Series(45.0 * np.arange(8))})  # the apples' are about even
    files = sorted(views.glob("lights/*/*.jpg"))
    lit = table(list(map(read_photograph, files)), label=[file.parent.name for file in files])
    lamps = np.array([int(file.stem[-2:]) for file in files])
    return {
        "between heights": [
            (pd.concat([first, above]), heights[heights["position"].isin(["up8", "up15", "up23"])])
        ],
        "15° higher": [(first, heights[heights["position"].isin(["up15", "up16"])])],
        "other lamps": [(lit[lamps == k].assign(angle=0.0), lit[lamps != k]) for k in LAMPS],
    }


def main_rows(views: Path, peers: bool = True) -> Iterator[dict]:
    """Yield the rows for heights, lamps and meshes; without ``peers``, only the defaults'."""
    strangers = table(read_photographs(views / "eth-80").images[::3])
    for test, pairs in photograph_tests(views).items():
        makers = {"defaults": lambda learned: ours(ViewRecognizer(), learned)}
        makers |= {PEER: lambda learned: peer(learned, strangers)} if peers else {}
        for method, make in makers.items():
            answers = [(make(learned), shown) for learned, shown in pairs]
            passed = np.mean([answer(strangers)["known"].mean() for answer, _ in answers])
            yield from rows(test, method, pd.concat(marks(*pair) for pair in answers), passed)
    yield from mesh_rows(views / "cad", strangers, peers)


def main() -> None:
    views = data_folder() / "views"
    if not all((views / name).is_dir() for name in ("cad", "turns", "lights", "eth-80")):
        sys.exit(f"This needs cad, turns, lights and eth-80 in {views}")
    images, labels, angles = read_photographs(views / "eth-80")
    look_alikes = look_alike_rows(table(images, label=labels, angle=angles))
    scored = pd.DataFrame([*look_alikes, *socket_rows(), *main_rows(views)]).round(4)
    scored.to_csv(table_path("views_positions"), index=False)
    print(scored.to_string(index=False))


if __name__ == "__main__":
    main()
