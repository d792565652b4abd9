"""The Mesa SR4000, through its library libMesaSR. Tested against a stand-in, never a camera."""

import ctypes
import ctypes.util
import enum
import os
import sys
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_uint, c_uint8, c_uint16, c_void_p
from typing import Any, Self

import numpy as np

from geon_lab.geometry.range_image import RangeImage
from geon_lab.sensors.formats.swissranger import SATURATED, image_from_mesa

LIBRARY_VARIABLE = "GEON_LAB_MESASR"

# Modulation frequency in MHz: the library's code for it.
_FREQUENCY_CODES = {30.0: 1, 29.0: 8, 31.0: 9, 15.0: 6, 14.5: 10, 15.5: 11}
_DISTANCE, _AMPLITUDE, _CONFIDENCE = 0, 1, 8  # ImgEntry.imgType
_UINT16 = 3  # ImgEntry.dataType

_Callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint, c_uint, c_void_p)
_IGNORE_MESSAGES = _Callback(lambda *_: 0)

# Each function's result, then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "SR_OpenUSB": (c_int, POINTER(c_void_p), c_uint),
    "SR_OpenETH": (c_int, POINTER(c_void_p), c_char_p),
    "SR_Close": (c_int, c_void_p),
    "SR_SetTimeout": (None, c_void_p, c_int),
    "SR_SetMode": (c_int, c_void_p, c_int),
    "SR_GetMode": (c_int, c_void_p),
    "SR_SetIntegrationTime": (c_int, c_void_p, c_uint8),
    "SR_GetIntegrationTime": (c_uint8, c_void_p),
    "SR_SetModulationFrequency": (c_int, c_void_p, c_int),
    "SR_GetModulationFrequency": (c_int, c_void_p),
    "SR_GetRows": (c_uint, c_void_p),
    "SR_GetCols": (c_uint, c_void_p),
    "SR_ReadSerial": (c_uint, c_void_p),
    "SR_Acquire": (c_int, c_void_p),
    "SR_GetImageList": (c_int, c_void_p, POINTER(c_void_p)),
    "SR_CoordTrfFlt": (c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_int, c_int, c_int),
}
_IMAGE_ENTRY = [
    ("kind", np.intc),
    ("data_type", np.intc),
    ("data", np.uintp),
    ("width", np.uint16),
    ("height", np.uint16),
]


class Mode(enum.IntFlag):
    """What the camera and its library do to each frame. Combine them with ``|``."""

    FIXED_PATTERN = 0x0001
    MEDIAN = 0x0004
    GRAY = 0x0010  # amplitude times distance squared, so no longer the strength of the return
    CONFIDENCE = 0x0100
    HARDWARE_TRIGGER = 0x0200  # needs SOFTWARE_TRIGGER too
    SOFTWARE_TRIGGER = 0x0400
    DENOISE = 0x0800


class SR4000:
    """A camera on USB, or on Ethernet at ``address``, open inside a ``with`` block.

    Parameters
    ----------
    address : str, optional
        The IP address of an Ethernet camera.
    serial : int
        Which USB camera: the last eight hex digits of its label, as ``0x4000012F``. 0 is the first.
    integration_time, modulation_frequency : float, optional
        Milliseconds and MHz. By default the camera keeps its own.
    mode : Mode
        What the camera and its library do to each frame.
    timeout : float
        Seconds to wait for a frame.
    library : str or path, optional
        The path of libMesaSR, if neither the system nor ``GEON_LAB_MESASR`` leads to it.

    Attributes
    ----------
    distance : ndarray or None
        The latest frame's distance along each ray, in metres; NaN where empty or saturated.

    Raises
    ------
    OSError
        If Mesa's library does not load.
    ConnectionError
        If the camera does not open, refuses a setting or is unplugged.

    Examples
    --------
    With a camera plugged in:

    >>> with SR4000(integration_time=3.3) as sensor:  # doctest: +SKIP
    ...     print(sensor.acquire().shape)
    (144, 176)

    Without Mesa's library, the error says what to install:

    >>> SR4000(library="missing.so")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    OSError: Mesa's library libMesaSR did not load ... Install the SwissRanger driver...
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        serial: int = 0,
        integration_time: float | None = None,
        modulation_frequency: float | None = None,
        mode: Mode = Mode.FIXED_PATTERN | Mode.CONFIDENCE | Mode.DENOISE,
        timeout: float = 3.0,
        library: str | os.PathLike[str] | None = None,
    ) -> None:
        self._library = _load_library(library)
        self._address, self._serial, self._timeout = address, serial, timeout
        self._settings = {
            "mode": mode,
            "modulation_frequency": modulation_frequency,
            "integration_time": integration_time,
        }
        self._handle: c_void_p | None = None
        self.distance: np.ndarray | None = None

    def __enter__(self) -> Self:
        if self._handle is not None:
            raise ValueError("this SR4000 is open already")
        handle = c_void_p()
        if self._address:
            opened = self._library.SR_OpenETH(byref(handle), self._address.encode())
            place = f"at {self._address}: check the address, the cable and the power"
        else:
            opened = self._library.SR_OpenUSB(byref(handle), self._serial)
            place = "on USB: check the cable, the power and your right to use device 1ad2:0075"
        if opened <= 0:
            raise ConnectionError(f"no SR4000 opened {place}, and that nothing else has it open")
        self._handle = handle
        try:
            self._library.SR_SetTimeout(handle, round(1000 * self._timeout))
            for name, value in self._settings.items():
                if value is not None:
                    setattr(self, name, value)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        # Closing a lost camera fails too, and reporting that would hide the first error.
        handle, self._handle = self._handle, None
        if handle is not None:
            self._library.SR_Close(handle)

    def __iter__(self) -> Iterator[RangeImage]:
        while True:
            yield self.acquire()

    def acquire(self) -> RangeImage:
        """Take a frame: points, amplitude and, in `Mode.CONFIDENCE`, confidence."""
        self._call("SR_Acquire")
        shape = self._call("SR_GetRows"), self._call("SR_GetCols")
        images = self._copy_images(shape)
        x, y, z = np.zeros((3, *shape), np.float32)
        self._call("SR_CoordTrfFlt", x.ctypes.data, y.ctypes.data, z.ctypes.data, 4, 4, 4)
        words = images[_DISTANCE]
        returned = (words > 0) & (words < SATURATED)
        self.distance = np.where(returned, words * (self.full_scale / 65536), np.nan)
        return image_from_mesa(x, y, z, images[_AMPLITUDE], images.get(_CONFIDENCE)).where(returned)

    @property
    def serial(self) -> int:
        """The open camera's serial number."""
        return self._call("SR_ReadSerial")

    @property
    def mode(self) -> Mode:
        """The flags in force."""
        return Mode(self._call("SR_GetMode"))

    @mode.setter
    def mode(self, flags: Mode) -> None:
        self._call("SR_SetMode", int(flags))

    @property
    def integration_time(self) -> float:
        """The exposure in milliseconds: 0.3 to 25.8, in steps of 0.1."""
        return (3 + self._call("SR_GetIntegrationTime")) / 10

    @integration_time.setter
    def integration_time(self, milliseconds: float) -> None:
        if not 0.3 <= milliseconds <= 25.8:
            raise ValueError(f"the integration time is 0.3 to 25.8 ms, not {milliseconds}")
        self._call("SR_SetIntegrationTime", round(10 * milliseconds) - 3)  # t = 0.3 + 0.1 n

    @property
    def modulation_frequency(self) -> float:
        """In MHz. A camera is accurate only at a frequency that it was calibrated for."""
        code = self._call("SR_GetModulationFrequency")
        for megahertz, known in _FREQUENCY_CODES.items():
            if code == known:
                return megahertz
        raise OSError(f"the camera's modulation frequency (code {code}) is not an SR4000's")

    @modulation_frequency.setter
    def modulation_frequency(self, megahertz: float) -> None:
        if megahertz not in _FREQUENCY_CODES:
            choices = ", ".join(f"{known:g}" for known in sorted(_FREQUENCY_CODES))
            raise ValueError(f"the modulation frequency is one of {choices} MHz, not {megahertz}")
        self._call("SR_SetModulationFrequency", _FREQUENCY_CODES[megahertz])

    @property
    def full_scale(self) -> float:
        """The distance in metres at which the phase wraps round."""
        return 150 / self.modulation_frequency  # c / 2f, rounded as Mesa does

    def _call(self, name: str, *arguments: object) -> int:
        if self._handle is None:
            raise ValueError("the camera is not open: use `with SR4000() as sensor:`")
        result = getattr(self._library, name)(self._handle, *arguments)
        if result < 0:
            raise ConnectionError(
                f"{name} failed with code {result}: the SR4000 refused, timed out or was unplugged"
            )
        return result

    def _copy_images(self, shape: tuple[int, int]) -> dict[int, np.ndarray]:
        """Copy the library's buffers, which move with the settings and change with each frame."""
        start = c_void_p()
        count = self._call("SR_GetImageList", byref(start))
        # Mesa's older Windows header packs ImgEntry, and its Linux header pads it.
        for align in (False, True):
            layout = np.dtype(_IMAGE_ENTRY, align=align)
            entries = np.frombuffer(ctypes.string_at(start, count * layout.itemsize), layout)
            if all((entry["height"], entry["width"]) == shape for entry in entries):
                images = {
                    kind: np.ctypeslib.as_array(ctypes.cast(data, POINTER(c_uint16)), shape).copy()
                    for kind, data_type, data, *_ in entries.tolist()
                    if data and data_type == _UINT16
                }
                if {_DISTANCE, _AMPLITUDE} <= images.keys():
                    return images
        raise OSError("libMesaSR did not list a distance and an amplitude image of the right size")


def _load_library(path: str | os.PathLike[str] | None) -> ctypes.CDLL:
    on_windows = sys.platform == "win32"
    usual = "libMesaSR.dll" if on_windows else "libmesasr.so"
    name = os.fspath(
        path or os.environ.get(LIBRARY_VARIABLE) or ctypes.util.find_library(usual) or usual
    )
    try:
        library = ctypes.CDLL(name)
        for function, (result, *arguments) in _SIGNATURES.items():
            getattr(library, function).restype = result
            getattr(library, function).argtypes = arguments
    except (OSError, AttributeError) as error:
        raise OSError(
            f"Mesa's library libMesaSR did not load ({error}). Install the SwissRanger driver: the "
            "package libmesasr-dev and libusb 0.1 on Linux, or libMesaSR.dll on Windows. If it is "
            f"in an unusual place, set {LIBRARY_VARIABLE} to its path."
        ) from None
    if on_windows:
        library.SR_SetCallback(_IGNORE_MESSAGES)  # the default opens dialog boxes
    return library
