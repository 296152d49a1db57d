"""Writing at a path where something already is."""

import os
import stat

import pytest

from ge import GeError
from ge.formats.atomic import atomic_replace, atomic_write


def put(path, opener=atomic_write):
    with opener(path) as file:
        file.write(b"new")
        assert file.tell() == 3


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_is_written_through_and_only_on_success(tmp_path, link):
    (target := tmp_path / "target").write_bytes(b"old content")
    target.chmod(0o600)
    link(target, tmp_path / "link")
    with pytest.raises(KeyError), atomic_write(tmp_path / "link"):
        raise KeyError
    assert target.read_bytes() == b"old content"
    put(tmp_path / "link")
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o600)
    assert target.samefile(tmp_path / "link")


def test_a_fifo_is_written_through(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        put(fifo)
        assert (reader.read(), fifo.is_fifo()) == (b"new", True)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(GeError, match="cannot write"):
        put(tmp_path)


def test_a_link_in_a_dump_leads_nowhere_else(tmp_path):
    (tmp_path / "target").write_bytes(b"old")
    (tmp_path / "link").symlink_to("target")
    put(tmp_path / "link", atomic_replace)
    assert (tmp_path / "target").read_bytes() == b"old"
