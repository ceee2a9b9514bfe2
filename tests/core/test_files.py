import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from addback.core.errors import MXNetError
from addback.core.files import atomic_write, naming_errors, reading


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), MXNetError)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(raised), atomic_write(path) as file:
        file.write(b"new")
        raise failure
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"old", ["a"])


def test_links_and_modes_are_kept(tmp_path):
    target, link = tmp_path / ("t" * 255), tmp_path / "link"
    target.touch()
    target.chmod(0o640)
    link.symlink_to(target.name)
    with atomic_write(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o640)


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        with atomic_write(pipe) as file:
            file.write(b"new")
    assert received.result() == b"new"
    assert pipe.is_fifo()


@pytest.mark.parametrize("opener", [reading, atomic_write])
def test_errors_name_the_file(tmp_path, opener):
    with pytest.raises(MXNetError, match=r"missing/a: .*No such"), opener(tmp_path / "missing/a"):
        pass
    with pytest.raises(MXNetError, match="Is a directory"), opener(tmp_path):
        pass
    with pytest.raises(MXNetError, match="file name"), opener(3):
        pass


def test_a_system_error_names_the_file_and_the_action():
    message = r"a\.rec.*cannot write: No space left"
    with pytest.raises(MXNetError, match=message), naming_errors(b"a.rec", "write"):
        raise OSError(28, "No space left")
