"""Notebook 03's desk: a live preview, controls that mark the object, and a button that saves it."""

import html
import io
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import ClassVar

import ipywidgets
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_rgb
from PIL import Image

from geon_lab.geometry.range_image import RangeImage
from geon_lab.geometry.solids import SHAPES
from geon_lab.plots.style import DEPTH_COLORMAP, PALETTE
from geon_lab.sensors import captures
from geon_lab.sensors.frames import average_frames, propose_region, still_bursts


class CaptureDesk(ipywidgets.VBox):
    """Start shows frames as they come; Stop or Next keeps their average, ready to mark and save.

    ``propose_shape(image, region)`` returns a shape's name or "". A ``live`` source is closed at
    each stop, so that other cells can open the camera; a recording goes on from where it stopped.
    """

    _last_started: ClassVar["CaptureDesk | None"] = None

    def __init__(
        self,
        open_frames: Callable[[], Generator[RangeImage, None, None]],
        propose_shape: Callable[[RangeImage, np.ndarray], str],
        folder: Path,
        *,
        frames_averaged: int = 16,
        clearance: float = 0.02,
        margin: int = 16,
        live: bool = False,
    ) -> None:
        self.stop_any()
        self._open_frames, self._propose_shape, self._folder = open_frames, propose_shape, folder
        self._frames_averaged, self._margin, self._live = frames_averaged, margin, live
        self._frames: Generator[RangeImage, None, None] | None = None
        self._bursts: Iterator[list[RangeImage]] = iter(())
        self._stopping = threading.Event()
        self.worker: threading.Thread | None = None
        self.image: RangeImage | None = None
        self.region = np.zeros((0, 0), dtype=bool)
        self._agreed: Callable[[], None] = lambda: None  # what Yes does

        actions: dict[str, Callable]
        actions = {"Start": self.start, "Stop": self.stop, "Next": self.step, "Save": self.save}
        actions |= {"Relabel": self.relabel, "Yes": lambda: self._agreed()}
        self.buttons = {name: ipywidgets.Button(description=name) for name in actions}
        for name, action in actions.items():
            # The second half of a double click arrives after the first has disabled the button.
            self.buttons[name].on_click(lambda button, action=action: button.disabled or action())
        self.rows, self.columns = (
            ipywidgets.IntRangeSlider(value=(0, 100), description=name, continuous_update=False)
            for name in ("rows, %", "columns, %")
        )
        self.clearance = ipywidgets.IntSlider(
            round(1000 * clearance), 2, 200, description="clear, mm", continuous_update=False
        )
        self.shape = ipywidgets.Combobox(options=SHAPES, description="shape")
        self.shape.observe(lambda _: setattr(self.buttons["Yes"], "disabled", True), "value")
        self.saved = ipywidgets.Dropdown(description="saved")
        self.saved.observe(lambda _: self._review(), "value")
        for control in (self.rows, self.columns, self.clearance):
            control.observe(lambda _: self._mark(), "value")
        self.picture = ipywidgets.Image(format="png", layout={"width": "440px"})
        self.message = ipywidgets.HTML("Press Start or Next.")
        self._show(RangeImage(np.full((144, 176, 3), np.nan)))
        self._list_saved()
        self._enable("Start", "Next")
        controls = ipywidgets.VBox(
            [self.rows, self.columns, self.clearance, self.shape, self.saved]
        )
        buttons = ipywidgets.HBox(list(self.buttons.values()), layout={"flex_flow": "row wrap"})
        body = ipywidgets.HBox([self.picture, controls], layout={"flex_flow": "row wrap"})
        super().__init__([buttons, body, self.message])

    def start(self, once: bool = False) -> None:
        """Take frames in the background, which leaves the kernel free to hear Stop."""
        if self.worker is not None and self.worker.is_alive():
            return
        (self._stopping.set if once else self._stopping.clear)()
        self._enable("Stop")
        self.saved.value = None
        self.image, self.message.value = None, "Taking frames."
        self.worker = threading.Thread(target=self._run, daemon=True)
        self.worker.start()
        CaptureDesk._last_started = self

    def stop(self) -> None:
        """Finish the frames being averaged, and keep their average."""
        self._stopping.set()

    @classmethod
    def stop_any(cls) -> None:
        """End a preview left running, whose Stop button goes when its cell is run again."""
        if (desk := cls._last_started) is not None and desk.worker is not None:
            desk.stop()
            desk.worker.join()

    def step(self) -> None:
        """Take one averaged image."""
        self.start(once=True)

    def save(self, **consent: bool) -> None:
        """Save the marked object under the next free name, unless it is saved already."""
        with self._reporting(), self._asking(partial(self.save, **consent)):
            if self.image is None:
                raise ValueError("there is no image yet: press Start or Next")
            earlier = set(self._folder.glob("*.npz"))
            path = captures.save_marked_object(
                self._folder, self.image, self.region, self.shape.value, self._margin, **consent
            )
            self._list_saved()
            news = f"Saved a {self.shape.value} as {path}"
            if path in earlier and not consent.get("replace"):
                news = f"Nothing was added: {path.name} already holds this object in this scene."
            self.message.value = html.escape(news)
            self._enable("Start", "Next", "Save")

    def relabel(self, **consent: bool) -> None:
        """Give the typed shape to the capture that is being reviewed."""
        with self._reporting(), self._asking(self.relabel):
            path, shape = self.saved.value, self.shape.value
            captures.relabel_capture(path, shape, **consent)
            self._list_saved()
            self.message.value = html.escape(f"{path.name} is now a {shape}")
            self._enable("Start", "Next")

    def _list_saved(self) -> None:
        saved = captures.captures_in(self._folder)
        names = [(f"{p.stem}: {', '.join(c.shapes.values())}", p) for p, c in saved.items()]
        self.saved.value = None
        self.saved.options = [("", None), *names]

    def _review(self) -> None:
        if self.saved.value is not None:
            with self._reporting():
                image, part_map, shapes = captures.read_capture(self.saved.value)
                self.image, self.shape.value = None, ", ".join(shapes.values())
                self._show(image, part_map > 0)
                self.message.value = "To correct its shape, type the right one and press Relabel."
                self._enable("Start", "Next", "Relabel")

    def _run(self) -> None:
        image, ended = None, True
        with self._reporting():
            if self._frames is None:
                self._frames = self._open_frames()
                self._bursts = still_bursts(self._shown(self._frames), self._frames_averaged)
            for burst in self._bursts:
                image = average_frames(burst)
                if self._stopping.is_set():
                    self.message.value = f"The average of {len(burst)} frames. Adjust, then save."
                    ended = False
                    break
            else:
                self.message.value = (
                    "The recording has ended. Start or Next goes back to its start."
                )
        if self._frames is not None and (ended or self._live):
            self._frames.close()
            self._frames = None
        self.image, self.shape.value = image, ""
        self._mark(propose=True)
        if image is None:
            self._enable("Start", "Next")

    def _shown(self, frames: Iterator[RangeImage]) -> Iterator[RangeImage]:
        for frame in frames:
            self._show(frame)
            self._stopping.wait(0.02 if self._live else 0.1)
            yield frame

    def _mark(self, propose: bool = False) -> None:
        if self.image is None:
            return
        with self._reporting():
            rows, columns = (
                slice(*(percent * size // 100 for percent in control.value))
                for control, size in zip((self.rows, self.columns), self.image.shape, strict=True)
            )
            self.region = propose_region(self.image, self.clearance.value / 1000, (rows, columns))
            self._show(self.image, self.region, (rows, columns))
            if propose:
                self.shape.value = self._propose_shape(self.image, self.region)
        self._enable("Start", "Next", "Save")

    def _show(
        self, image: RangeImage, region: np.ndarray | None = None, window: tuple = (...,)
    ) -> None:
        returns = image.depth[~np.isnan(image.depth)]
        scale = Normalize(*np.percentile(returns if returns.size else [0, 1], [0.5, 99]))
        colors = 0.4 * colormaps[DEPTH_COLORMAP](scale(image.depth))[..., :3]
        colors[window] /= 0.4
        if region is not None:
            colors[region] = 0.3 * colors[region] + 0.7 * np.array(to_rgb(PALETTE[1]))
        png = io.BytesIO()
        Image.fromarray((255 * colors).astype(np.uint8)).save(png, "png", compress_level=1)
        self.picture.value = png.getvalue()

    def _enable(self, *names: str) -> None:
        for name, button in self.buttons.items():
            button.disabled = name not in names
        self.saved.disabled = "Stop" in names

    @contextmanager
    def _asking(self, again: Callable[..., None]) -> Iterator[None]:
        """Turn a refusal into a question. Yes is another button, so no double click answers it."""
        try:
            yield
        except (captures.NewShapeError, captures.AlreadySavedError) as doubt:
            is_new = isinstance(doubt, captures.NewShapeError)
            self._agreed = partial(again, **{"new_shape" if is_new else "replace": True})
            self.buttons["Yes"].disabled = False
            raise ValueError(
                f"{doubt}. Press Yes to {'add' if is_new else 'replace'} it."
            ) from None

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # JupyterLab would send it to a log that nobody opens
            self.message.value = f"<b>{html.escape(str(error))}</b>"
