import os
import pickle
import struct

import numpy as np
import pytest

from addback import MXNetError, recordio

MAGIC = struct.pack("<I", 0xCED7230A)
RECORDS = [b"", b"abcde", MAGIC, b"x" + MAGIC, b"abcd" + MAGIC + MAGIC + b"z"]


@pytest.fixture
def paths(tmp_path):
    paths = tmp_path / "a.idx", tmp_path / "a.rec"
    with recordio.MXIndexedRecordIO(*paths, "w") as writer:
        for key, record in enumerate(RECORDS):
            writer.write_idx(key, record)
    return paths


def test_records_come_back_in_order_and_by_key(paths):
    assert list(iter(recordio.MXRecordIO(paths[1], "r").read, None)) == RECORDS
    reader = recordio.MXIndexedRecordIO(*paths, "r")
    assert [reader.read_idx(key) for key in reader.keys[::-1]] == RECORDS[::-1]
    assert pickle.loads(pickle.dumps(reader)).read() == RECORDS[1]
    with pytest.raises(MXNetError, match="no key 9"):
        reader.read_idx(9)


def test_a_record_is_cut_at_the_magic_word(tmp_path):
    recordio.MXRecordIO(tmp_path / "a.rec", "w").write(b"abcd" + MAGIC + b"z")
    first, last = struct.pack("<I", 1 << 29 | 4), struct.pack("<I", 3 << 29 | 1)
    assert (tmp_path / "a.rec").read_bytes() == MAGIC + first + b"abcd" + MAGIC + last + b"z\0\0\0"


def test_damage_gives_records_or_an_error_that_names_the_file(paths):
    whole, refused = paths[1].read_bytes(), 0
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + b"\x1f" + whole[at + 1 :]):
            paths[1].write_bytes(content)
            try:
                records = list(iter(recordio.MXRecordIO(paths[1], "r").read, None))
            except MXNetError as error:
                assert "a.rec" in str(error)
                refused += 1
            else:
                assert len(content) == len(whole) or records == RECORDS[: len(records)]
    assert refused > len(whole)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_reader_leaves_its_parent_alone(paths):
    reader = recordio.MXRecordIO(paths[1], "r")
    if (child := os.fork()) == 0:
        try:
            os._exit(list(iter(reader.read, None)) != RECORDS)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert list(iter(reader.read, None)) == RECORDS


def test_a_writer_that_cannot_open_its_index_keeps_the_records(paths):
    before = paths[1].read_bytes()
    with pytest.raises(MXNetError, match="cannot write"):
        recordio.MXIndexedRecordIO(paths[0] / "nowhere", paths[1], "w")
    assert paths[1].read_bytes() == before


def test_labels_and_images_are_packed():
    image = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)
    record = recordio.pack_img((0, [1, 2.5], 7, 8), image, img_fmt=".png")
    header, back = recordio.unpack_img(record)
    assert (header.flag, header.label.tolist(), header.id, header.id2) == (2, [1, 2.5], 7, 8)
    np.testing.assert_array_equal(back, image)
    assert recordio.unpack_img(record, 0)[1].shape == (4, 5)
    with pytest.raises(MXNetError, match="too short"):
        recordio.unpack(record[:28])
