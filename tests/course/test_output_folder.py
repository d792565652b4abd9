import runpy
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from geon_lab.cli import main
from geon_lab.commands.output_folder import RECORD, OutputFolder
from geon_lab.paths import PACKAGE


def test_only_the_writer_replaces_and_only_what_is_unchanged(tmp_path):
    folder = OutputFolder(tmp_path, "book")
    folder.write({"a": b"1", "deep/b": b"1", "c": b"1"})
    folder.write({"a": b"2"})
    (tmp_path / "c").write_bytes(b"edited")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    names = ["a", "deep/b", "c", "deep", "link", "new"]
    assert [path.name for path in folder.foreign(names)] == ["c", "deep", "link"]
    assert len(OutputFolder(tmp_path, "handouts").foreign(names)) == 5
    with pytest.raises(FileExistsError, match="another --out"):
        folder.write({"a": b"3", "c": b"3"})
    assert (tmp_path / "a").read_bytes() == b"2"


@pytest.mark.parametrize("damaged", ["{", "[]", "null", '{"book": []}', '{"book": {"a": 1}}'])
def test_a_folder_may_move_but_a_damaged_record_owns_nothing(tmp_path, damaged):
    OutputFolder(tmp_path / "old", "book").write({"a": b"1"})
    folder = OutputFolder((tmp_path / "old").rename(tmp_path / "new"), "book")
    assert not folder.foreign(["a"])
    (folder.path / RECORD).write_text(damaged)
    assert folder.foreign(["a"])
    folder.write({"b": b"1"})
    assert not folder.foreign(["b"])


def test_a_record_that_is_a_link_is_not_written_through(tmp_path):
    (tmp_path / "mine.json").write_text("{}")
    (tmp_path / RECORD).symlink_to(tmp_path / "mine.json")
    with pytest.raises(FileExistsError, match=RECORD):
        OutputFolder(tmp_path, "book").write({"a": b"1"})
    assert (tmp_path / "mine.json").read_text() == "{}"


@pytest.mark.parametrize("renames", range(3))
def test_an_interrupt_at_any_point_disowns_nothing(tmp_path, monkeypatch, renames):
    folder, replace, allowed = OutputFolder(tmp_path, "book"), Path.replace, list(range(renames))
    folder.write({"a": b"1", "b": b"1"})

    def interrupted(partial, path):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return replace(partial, path)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        folder.write({"a": b"2", "b": b"2"})
    assert not folder.foreign(["a", "b"])
    assert len(list(tmp_path.iterdir())) == 3


def test_commands_that_write_at_once_keep_each_others_record(tmp_path):
    folder, names = OutputFolder(tmp_path, "reproduce"), [str(k) for k in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: folder.write({name: name.encode()}), names))
    assert not folder.foreign(names)


def test_a_file_in_the_place_of_the_folder_is_refused_at_once(tmp_path, capsys):
    (tmp_path / "out").touch()
    assert main(["reproduce", "--out", str(tmp_path / "out")]) == 1
    assert f"{tmp_path / 'out'} is not a folder" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["index.html", "docs/commands.html", "_static/basic.css"])
def test_the_book_leaves_a_users_site_alone(tmp_path, capsys, monkeypatch, name):
    monkeypatch.delattr(subprocess, "run")  # it must refuse before it builds
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert main(["book", "--out", str(tmp_path)]) == 1
    assert str(tmp_path / name) in capsys.readouterr().err


def test_the_books_contents_find_a_new_lesson():
    contents = runpy.run_path(str(PACKAGE.parent / "docs/conf.py"))["contents"]
    assert "notebooks/31_new\n" in contents({"31": Path("31_new.ipynb")})
