"""Read a video's frames with FFmpeg: upright, small, at an even rate and in ordinary colours."""

import re
import subprocess
from pathlib import Path

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe

from geon_lab.errors import InputError
from geon_lab.sensors.pictures import Photograph, with_source

SUFFIXES = {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv"}
SUFFIXES |= {".mpg", ".mpeg", ".mts", ".m2ts", ".ts"}
# FFmpeg goes by the contents, and would follow a playlist to other files if it were let.
CONTAINERS = "mov,avi,matroska,asf,mpeg,mpegts,m4v"
LARGEST_SIDE = 640  # pixels
FASTEST = 30  # frames a second; a slow-motion video's others are dropped
LONGEST = 300  # seconds
MOST_FRAMES = 300  # held at once: about 200 MB
HDR = re.compile("arib-std-b67|smpte2084")  # the transfer curves HLG and PQ
# White paper is 203 cd/m² in HDR (ITU-R BT.2408). Only what is nearly as bright is compressed.
TONE_MAP = (
    ",zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709"
    ",tonemap=mobius:param=0.6:desat=0,zscale=t=bt709,format=gbrp"
)


def is_video(path: Path) -> bool:
    """Tell by its name whether a file is a video."""
    return path.suffix.lower() in SUFFIXES


def probe(path: Path) -> tuple[str, float]:
    """Return FFmpeg's line on the picture stream, and the seconds that the file claims, or 0."""
    facts = subprocess.run(_ffmpeg(path), capture_output=True).stderr.decode(errors="replace")
    stream = re.search(r"^  Stream .*: Video: .*", facts, re.M)
    clock = re.search(r"^  Duration: (\d+):(\d+):([\d.]+)", facts, re.M)
    seconds = np.array(clock.groups(), float) @ [3600, 60, 1] if clock else 0
    return stream[0] if stream else "", float(seconds)


def read_frames(path: Path) -> list[Photograph]:
    """Return at most `MOST_FRAMES` frames, evenly spaced in time over the whole video."""
    stream, seconds = probe(path)
    too_long = InputError(f"{path}: it is longer than {LONGEST // 60} minutes; trim it to one turn")
    if seconds > LONGEST:
        raise too_long
    stated = re.search(r" ([\d.]+) (fps|tbr)", stream)
    rate = min(float(stated[1]) if stated else 0, FASTEST) or FASTEST
    shrink = f"min(1,{LARGEST_SIDE}/max(iw*sar,ih))"  # sar: a camcorder's pixels are not square
    filters = f"fps={rate},scale='2*round(iw*sar*{shrink}/2)':'2*round(ih*{shrink}/2)':flags=area"
    filters += TONE_MAP if HDR.search(stream) else ""
    command = [*_ffmpeg(path), "-xerror", "-map", "0:V:0", "-vf", filters, "-pix_fmt", "rgb24"]
    command += ["-fps_mode", "passthrough", "-c:v", "ppm", "-f", "image2pipe", "-"]
    frames: list[Photograph] = []
    number, stride = 0, 1
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as ffmpeg:
        while ffmpeg.stdout and (header := b"".join(ffmpeg.stdout.readline() for _ in range(3))):
            width, height = map(int, header.split()[1:3])  # P6, the size and 255
            pixels = np.frombuffer(ffmpeg.stdout.read(3 * width * height), np.uint8)
            if number / rate > LONGEST:  # a recording need not say how long it is
                raise too_long
            if number % stride == 0:
                source = f"{path} at {number / rate:.1f} s"
                frames.append(with_source(pixels.reshape(height, width, 3), source))
            if len(frames) > MOST_FRAMES:
                frames, stride = frames[::2], 2 * stride
            number += 1
    if ffmpeg.returncode or not frames:
        raise InputError(f"{path}: it is not a video, or is damaged or unfinished")
    return frames


def _ffmpeg(path: Path) -> list[str]:
    only_itself = ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS]
    return [get_ffmpeg_exe(), "-nostdin", *only_itself, "-i", f"file:{path}"]
