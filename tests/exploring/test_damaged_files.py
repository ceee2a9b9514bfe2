"""A damaged array, record or state file gives a result or an MXNetError, and costs little."""

import io
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import addback as mx
from addback._formats.records import framed

from ..ndarray.params.test_params import ENTRIES, params
from .damage import EDGES, answers_within_limits, damaged

recordio = mx.recordio
MAGIC = struct.pack("<I", 0xCED7230A)
PIXELS = np.arange(48, dtype="uint8").reshape(4, 4, 3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda: np.ones(10**7), AssertionError),
        (lambda: mx.nd.empty(2**31), AssertionError),
        (lambda: [][0], IndexError),
    ],
)
def test_the_limits_notice_a_fault(fault, error):
    with pytest.raises(error), answers_within_limits():
        fault()


@given(st.lists(st.sampled_from(list(ENTRIES)), min_size=1, max_size=2), st.booleans(), st.data())
def test_arrays(kinds, has_names, data):
    names = [b"arg:w", b"aux:m"][: len(kinds) * has_names]
    content = data.draw(damaged(params(*map(ENTRIES.get, kinds), names=names)))
    # Nothing in a sparse entry bounds its dense size.
    is_sparse = not {"row-sparse", "csr"}.isdisjoint(kinds)
    with answers_within_limits(may_exhaust_memory=is_sparse):
        loaded = mx.nd.load_frombuffer(content)
        arrays = loaded.values() if isinstance(loaded, dict) else loaded
        assert is_sparse or sum(x.size for x in arrays) <= len(content)


@given(st.sampled_from(("rec", "idx")), st.data())
def test_records(folder, suffix, data):
    payloads = [b"", MAGIC + b"ab" * 2 + MAGIC, b"abc"]
    parts = [framed(recordio.pack((0, [1, 2], 0, 0), payload)) for payload in payloads]
    lines = (f"{key}\t{sum(map(len, parts[:key]))}\n" for key in range(len(parts)))
    files = {"rec": b"".join(parts), "idx": "".join(lines).encode()}
    far = st.sampled_from([*EDGES, 10**30]).map(lambda offset: f"0\t{offset}\n".encode())
    files[suffix] = data.draw(damaged(files[suffix]) | far)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    with answers_within_limits(), recordio.MXRecordIO(folder / "rec", "r") as reader:
        records = list(iter(reader.read, None))
        assert sum(map(len, records)) <= len(files["rec"])
        for record in records:
            recordio.unpack(record)
    with (
        answers_within_limits(),
        recordio.MXIndexedRecordIO(folder / "idx", folder / "rec", "r") as reader,
    ):
        for key in reader.keys:
            recordio.unpack(reader.read_idx(key))


def image_shapes(path):
    options = {"data_shape": (3, 4, 4), "batch_size": 1, "preprocess_threads": 1}
    return [batch.data[0].shape for batch in mx.io.ImageRecordIter(path_imgrec=path, **options)]


@pytest.mark.parametrize("kind", [".png", ".jpg"])
def test_undamaged_image_records_are_read(folder, kind):
    (folder / "sound").write_bytes(framed(recordio.pack_img((0, 1.0, 0, 0), PIXELS, img_fmt=kind)))
    assert image_shapes(folder / "sound") == [(1, 3, 4, 4)]


@given(st.sampled_from((".png", ".jpg")), st.booleans(), st.data())
def test_image_records(folder, kind, keeps_framing, data):
    record = recordio.pack_img((0, 1.0, 0, 0), PIXELS, img_fmt=kind)
    content = damaged(record).map(framed) if keeps_framing else damaged(framed(record))
    (folder / "images").write_bytes(data.draw(content) + framed(record))
    # A few bytes of compressed image can stand for many pixels.
    with answers_within_limits(may_exhaust_memory=True):
        assert set(image_shapes(folder / "images")) == {(1, 3, 4, 4)}


def step(updater):
    updater(0, mx.nd.ones((2, 3)), mx.nd.ones((2, 3)))
    return updater


def zipped(members, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


@given(st.sampled_from(("adam", "sgd", "rmsprop")), st.data())
def test_optimizer_states(name, data):
    updater = step(mx.optimizer.get_updater(mx.optimizer.create(name)))
    with zipfile.ZipFile(io.BytesIO(updater.get_states())) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    updater.set_states(zipped(members))  # so no refusal below is due to the way of packing
    # The archive's checksums would stop most damage before the readers of its members see it.
    member = data.draw(st.sampled_from(list(members)))
    original = members[member]
    resized = st.sampled_from(EDGES).map(
        lambda size: original.replace(b"(2, 3), }".ljust(30), f"({size}, 3), }}".ljust(30).encode())
    )
    repacked = (damaged(original) | resized).map(lambda new: zipped(members | {member: new}))
    content = data.draw(damaged(zipped(members)) | repacked)
    with answers_within_limits():
        updater.set_states(content)
        step(updater)
