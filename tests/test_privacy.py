"""Nothing leaves the user's machine. No test here lets a library load with its telemetry on."""

import os
import subprocess
import sys

import matplotlib
import pytest

from geon_lab.paths import PACKAGE

SAMPLE = PACKAGE.parent / "data/samples/tabletop_depth.png"
SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")

# Ends the process before ONNX Runtime can load unguarded, or Python can look up or reach a host.
GUARD = f"""
import os, sys

def guard(event, arguments):
    loads = event == "import" and arguments[0].startswith("onnxruntime")
    unguarded = loads and any(os.environ.get(name) != "1" for name in {SWITCHES})
    if unguarded or event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("stopped at", event, flush=True)
        os._exit(3)

sys.addaudithook(guard)
"""
ROUTES = {
    "command": "from geon_lab.cli import main\n"
    f"assert main(['segment', r'{SAMPLE}', '--camera', 'sr4000', '--out', 'parts']) == 0",
    "stage": "import numpy as np\nfrom geon_lab.trajectories.cutout import NetworkCutout\n"
    "NetworkCutout().mask(np.pad(np.full((40, 40, 3), 200, np.uint8), [(30,), (30,), (0,)]))",
}


def run_guarded(code, home, switch):
    environment = {k: v for k, v in os.environ.items() if k not in SWITCHES and "XDG" not in k}
    environment |= {"HOME": str(home), **dict.fromkeys(SWITCHES if switch else (), switch)}
    environment["MPLCONFIGDIR"] = matplotlib.get_cachedir()  # or it would list the fonts anew
    command = [sys.executable, "-c", f"{GUARD}\n{code}\nassert 'onnxruntime' in sys.modules"]
    return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)


def test_the_guard_stops_an_unguarded_load(tmp_path):
    assert run_guarded("import onnxruntime", tmp_path, None).stdout == "stopped at import\n"


@pytest.mark.parametrize(("route", "switch"), [("command", None), ("stage", "0")])
def test_no_route_reports_or_leaves_a_device_id(tmp_path, route, switch):
    run = run_guarded(ROUTES[route], tmp_path, switch)
    assert run.returncode == 0, run.stdout + run.stderr
    assert [path.name for path in tmp_path.iterdir() if path.name != "parts"] == []
