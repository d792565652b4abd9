"""Downloads, from a server on this machine that stands in for the real sites."""

import functools
import hashlib
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from PIL import Image
from pypcd4 import PointCloud

from geon_lab.sensors import downloads


@pytest.fixture
def site(tmp_path, monkeypatch):
    root = tmp_path / "site"
    root.mkdir()
    server = HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=root)
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    for name in ("COIL_SITE", "OSD_SITE"):
        monkeypatch.setattr(downloads, name, f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("GEON_LAB_DATA", str(tmp_path / "data"))
    yield root
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("name", "folder"), [("coil-20", "coil-20-proc"), ("coil-100", "coil-100")]
)
def test_coil_is_checked_unpacked_and_fetched_once(site, monkeypatch, name, folder):
    (site / name).mkdir()
    archive = site / name / f"{folder}.zip"
    with zipfile.ZipFile(archive, "w") as members:
        for member in ("obj1__0.png", "obj12__35.png", "convert.pl"):
            members.writestr(f"{folder}/{member}", member)
    target = site.parent / "data" / "views" / folder
    with pytest.raises(ValueError, match="SHA256"):
        downloads.download(name)
    assert not target.exists()
    monkeypatch.setitem(
        downloads.SHA256, archive.name, hashlib.sha256(archive.read_bytes()).hexdigest()
    )
    assert downloads.download(name) == target
    assert sorted(path.name for path in target.iterdir()) == ["obj12__35.png", "obj1__0.png"]
    archive.unlink()
    assert downloads.download(name) == target


def test_a_full_disk_is_named_and_two_downloads_share_a_readers_folder(
    site, monkeypatch, small_disk
):
    (site / "coil-100").mkdir()
    with zipfile.ZipFile(site / "coil-100/coil-100.zip", "w") as members:
        members.writestr("obj1__0.png", bytes(5000))
    monkeypatch.delitem(downloads.SHA256, "coil-100.zip")
    target = site.parent / "data/views/coil-100"
    target.mkdir(parents=True)
    (target / "notes.txt").write_text("mine")
    with small_disk(4000), pytest.raises(OSError, match=r"^.Errno \d+. File too large: .*\.zip"):
        downloads.download("coil-100")
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(downloads.download, ["coil-100"] * 2)) == [target, target]
    assert sorted(path.name for path in target.iterdir()) == ["notes.txt", "obj1__0.png"]
    assert list(target.parent.iterdir()) == [target]


def test_osd_is_converted_and_goes_on_after_a_failure(site, monkeypatch, points, millimetres):
    monkeypatch.setattr(downloads, "OSD_SCENES", ["learn1", "test3"])
    fields = [np.full(1200, 21), *points.reshape(-1, 3).T]
    cloud = PointCloud.from_points(fields, ["label", *"xyz"], [np.uint32] + [np.float32] * 3)
    cloud = PointCloud(cloud.metadata.derive(width=40, height=30), cloud.pc_data)
    for part in ("learn", "test"):
        (site / part).mkdir()
    cloud.save(site / "learn/learn1.pcd")
    with pytest.raises(OSError, match=r"could not fetch .*test3\.pcd"):
        downloads.download("osd")
    assert not (site.parent / "data/range/osd").exists()
    (site / "learn/learn1.pcd").rename(site / "test/test3.pcd")
    folder = downloads.download("osd")
    assert len(list(folder.iterdir())) == 4
    np.testing.assert_array_equal(Image.open(folder / "learn1_depth.png"), millimetres)
    np.testing.assert_array_equal(Image.open(folder / "test3_label.png"), 21 * (millimetres > 0))


def test_real_osd_clouds_convert_to_the_pictures_that_were_scored(real_data, site, monkeypatch):
    monkeypatch.setattr(downloads, "OSD_SCENES", ["test63"])
    cloud = real_data("range/osd/test63.pcd")
    (site / "test").mkdir()
    (site / "test/test63.pcd").write_bytes(cloud.read_bytes())
    folder = downloads.download("osd")
    for name in ("test63_depth.png", "test63_label.png"):
        np.testing.assert_array_equal(Image.open(folder / name), Image.open(cloud.parent / name))
