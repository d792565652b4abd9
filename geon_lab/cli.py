"""The ``geon-lab`` command. Each subcommand imports its work late, so that help is instant."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from geon_lab.errors import reason

SIGNALLED = 128  # as in a shell, a command that a signal ends has this status plus its number


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one subcommand.

    Parameters
    ----------
    arguments : sequence of str, optional
        The words after ``geon-lab``; by default, those on the command line.

    Returns
    -------
    int
        The exit status: 0 for success.
    """
    options = vars(_parser().parse_args(arguments))
    # Searching the libraries' long-lived objects for garbage, as they load and again at exit,
    # would take a fifth of the time of `segment`.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Leaving by an exception, as after Ctrl-C, ends child processes and removes partial files.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(SIGNALLED + number))
    try:
        return import_module(f"geon_lab.commands.{options.pop('command')}").run(**options) or 0
    except BrokenPipeError:  # as after `| head`: end quietly, with nothing left to flush
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, ImportError) as error:
        print(f"geon-lab: {reason(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return SIGNALLED + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, usual)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="geon-lab", description="Reproduce two papers on 3-D recognition, and use them."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    add = commands.add_parser("reproduce", help="run lessons and save their figures").add_argument
    add("what", nargs="*", metavar="WHAT",
        help="a notebook (07), a figure (6-12, fst-3), dissertation, fst, other or all "
        "(default: both papers)")  # fmt: skip
    add("--out", type=Path, default=Path("build"), metavar="DIR", help="default: build")
    add("-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"),
        help="change a parameter in each chosen notebook that has it")  # fmt: skip
    add("--list", action="store_true", dest="only_list", help="show the figures and parameters")
    add("--check-exercises", action="store_true", help="also try every exercise's solution")

    add = commands.add_parser("segment", help="find the primitives in range files").add_argument
    add("files", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    add("--out", type=Path, required=True, metavar="DIR", help="results go to DIR/NAME")
    add("--together", action="store_true", help="the files are views of one still scene: make "
        "one model of them, in DIR itself")  # fmt: skip
    add("--poses", type=Path, metavar="FILE", help="their cameras' poses: BOP's scene_camera.json, "
        "or a trajectory from TUM or Open3D (default: register the views)")  # fmt: skip
    add("--camera", help="kinect, sr4000, fx,fy,cx,cy[,width,height], or a camera file (Open3D, "
        "BOP, ROS, OpenCV, RealSense metadata, a 3x3 matrix); needed when the file holds no "
        "geometry")  # fmt: skip
    add("--depth-unit", type=float, metavar="METRES", help="one stored unit (default: the camera "
        "file's, else 0.001 for integers and 1 for floats)")  # fmt: skip
    add("--frame", type=int, metavar="N", help="which frame of a stream, from 0")
    add("--variable", metavar="NAME", help="which array, or EXR channel, of several")
    add("--max-range", type=float, metavar="METRES", help="ignore whatever is farther away")

    add = commands.add_parser("learn", help="learn objects from photographs or meshes").add_argument
    add("places", nargs="*", type=Path, metavar="FOLDER_OR_FILE",
        help="LABEL/ANGLE.jpg, LABEL/POSITION/ANGLE.jpg, COIL's names, a CSV of file,label,angle, "
        "videos of one turn, and STL, OBJ or PLY meshes")  # fmt: skip
    add("--out", type=Path, required=True, metavar="FILE.npz",
        help="the recogniser; a sheet of the cut-outs goes beside it")  # fmt: skip
    add("--even-turn", action="store_true", help="the names give no angles: each folder's "
        "pictures, in name order, make one even turn")  # fmt: skip
    add("--add-to", type=Path, metavar="OLD.npz", help="start from what this has learned")
    add("--calibrate", type=Path, metavar="FOLDER", help="further photographs, as LABEL/any.jpg, "
        "from the camera and light that will be used")  # fmt: skip

    add = commands.add_parser("recognize", help="name the objects in photographs").add_argument
    add("file", type=Path, metavar="FILE.npz", help="what `geon-lab learn` wrote")
    add("photos", nargs="+", type=Path, metavar="PHOTO")
    add("--turns", nargs="+", type=float, metavar="DEGREES", help="the photographs show one "
        "object, turned by these amounts between one and the next; positive is the way that it "
        "turned when it was learned")  # fmt: skip
    add("--out", type=Path, metavar="DIR", help="write a CSV, and a picture of why for each")

    add = commands.add_parser("download", help="fetch a public data set").add_argument
    add("name", choices=["coil-20", "coil-100", "osd"])

    add = commands.add_parser("handouts", help="write the lessons without solutions").add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="edited copies are kept")

    add = commands.add_parser("book", help="build the static site, in a checkout").add_argument
    add("--out", type=Path, default=Path("build/book"), metavar="DIR", help="default: build/book")
    return parser
