import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx
from addback.core.types import DTYPES

V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
VALUES = np.float32([[0, 1.5, 0], [0, 0, 0], [-2, 0, 3]])
ON_GPU = struct.pack("<2i", 2, 1)


def shape(*sizes):
    return struct.pack(f"<i{len(sizes)}q", len(sizes), *sizes)


def word(*values):
    return struct.pack(f"<{len(values)}I", *values)


def params(*entries, names=()):
    tail = b"".join(struct.pack("<Q", len(name)) + name for name in names)
    head = struct.pack("<3Q", 0x112, 0, len(entries))
    return head + b"".join(entries) + struct.pack("<Q", len(names)) + tail


def sparse(values, *indices, dense=(3, 3)):
    values = np.float32(values)
    head = word(V2, len(indices)) + shape(*values.shape) + shape(*dense) + ON_GPU + word(0)
    headers = b"".join(word(6) + shape(len(index)) for index in indices)
    return head + headers + values.tobytes() + b"".join(np.int64(i).tobytes() for i in indices)


BODY = ON_GPU + word(0) + VALUES.tobytes()
ENTRIES = {
    "earliest": word(2, 3, 3) + BODY,
    "v1": word(V1) + shape(3, 3) + BODY,
    "v2": word(V2, 0) + shape(3, 3) + BODY,
    "v3": word(V3, 0) + shape(3, 3) + BODY,
    "bfloat16": word(V2, 0)
    + shape(3, 3)
    + ON_GPU
    + word(12)
    + VALUES.view("u2")[:, 1::2].tobytes(),
    "row-sparse": sparse(VALUES[::2], [0, 2]),
    "csr": sparse([1.5, -2, 3], [0, 1, 1, 3], [1, 0, 2]),
}


@pytest.mark.parametrize("kind", ENTRIES)
def test_every_kind_of_entry_loads(kind):
    loaded = mx.nd.load_frombuffer(params(ENTRIES[kind], names=["é".encode()]))
    assert_array_equal(loaded["é"].asnumpy(), VALUES, strict=True)


def test_sparse_entries_stay_sparse_and_are_saved_as_they_came(tmp_path, monkeypatch):
    monkeypatch.setitem(globals(), "ON_GPU", word(1, 0))  # the CPU, which is what a save records
    entries = {
        ("row_sparse", 2**44): sparse(VALUES[:1], [7], dense=(2**44, 3)),
        ("row_sparse", 3): sparse(VALUES[:0], []),
        ("csr", 3): sparse([1.5, -2, 3], [0, 1, 1, 3], [1, 0, 2]),
        ("csr", 2): sparse([], [0, 0, 0], [], dense=(2, 3)),
    }
    content = params(*entries.values())
    loaded = mx.nd.load_frombuffer(content)
    assert [(x.stype, len(x)) for x in loaded] == list(entries)
    mx.nd.save(tmp_path / "a", loaded)
    assert (tmp_path / "a").read_bytes() == content


def test_beside_a_sparse_array_only_a_scalar_needs_the_newer_format(tmp_path):
    arrays = [mx.nd.array(VALUES).tostype("csr"), mx.nd.array(np.zeros((0, 3)))]
    arrays += [arrays[1].tostype("csr"), arrays[1].tostype("row_sparse")]
    for saved, magic in ((arrays, V2), ([*arrays, mx.nd.array(np.array(2.0))], V3)):
        with mx.np_shape():
            mx.nd.save(tmp_path / "a", saved)
        assert (tmp_path / "a").read_bytes().count(word(magic)) == len(saved)
        for got, want in zip(mx.nd.load(tmp_path / "a"), saved, strict=True):
            assert got.stype == want.stype
            assert_array_equal(got.asnumpy(), want.asnumpy(), strict=True)


def test_a_missing_array_keeps_its_place():
    loaded = mx.nd.load_frombuffer(params(word(V2, 0, 0), ENTRIES["v2"]))
    assert [x.shape for x in loaded] == [(0,), (3, 3)]


def test_saved_bytes_follow_the_format(tmp_path):
    mx.nd.save(tmp_path / "a", {"w": mx.nd.array(VALUES)})
    entry = word(V2, 0) + shape(3, 3) + word(1, 0, 0) + VALUES.tobytes()
    assert (tmp_path / "a").read_bytes() == params(entry, names=[b"w"])


def test_every_dtype_shape_and_layout_comes_back(tmp_path):
    image = np.arange(120, dtype="float32").reshape(2, 3, 4, 5)
    values = [image.astype(dtype) for dtype in DTYPES] + [np.array(2.0), np.zeros((0, 3))]
    arrays = [mx.nd.array(value, dtype=value.dtype) for value in values]
    arrays += [arrays[0].to_layout("nChw8c")[1], arrays[0].to_layout("nhwc")]
    mx.nd.save(tmp_path / "a", arrays)
    for got, want in zip(mx.nd.load(tmp_path / "a"), [*values, image[1], image], strict=True):
        assert_array_equal(got.asnumpy(), want, strict=True)
    content = (tmp_path / "a").read_bytes()
    assert (content.count(word(V3)), content.count(word(V2))) == (len(arrays), 0)


def test_every_cut_is_refused():
    whole = params(*ENTRIES.values(), names=[name.encode() for name in ENTRIES])
    for size in range(len(whole)):
        with pytest.raises(mx.MXNetError, match="truncated"):
            mx.nd.load_frombuffer(whole[:size])


DAMAGED = {
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "not an MXNet": b"<html>",
    "truncated": params(word(V2, 0) + shape(2**20, 2**20) + BODY),
    "negative": params(word(V2, 0) + shape(-3, -3) + BODY),
    "rank of 4000": params(word(4000) + BODY),
    "dtype code 9": params(word(V1) + shape(1) + ON_GPU + word(9, 0)),
    "storage type 5": params(word(V2, 5)),
    "2 names for 1": params(ENTRIES["v2"], names=[b"a", b"b"]),
    "named 'a'": params(ENTRIES["v2"], ENTRIES["v2"], names=[b"a", b"a"]),
    "UTF-8": params(ENTRIES["v2"], names=[b"\xff"]),
    "row -1 is out of the range": params(sparse(VALUES[:1], [-1])),
    "column 3 is out of the range": params(sparse([1], [0, 1, 1, 1], [3])),
    "row pointers": params(sparse([1], [0, 1, 0, 1], [0])),
    "do not fit": params(sparse(VALUES, [0])),
    "row 0 follows row 2": params(sparse(VALUES[:2], [2, 0])),
    "column 1 follows column 1 in row 0": params(sparse([1, 2], [0, 2, 2, 2], [1, 1])),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damage_is_named(tmp_path, cause):
    (tmp_path / "bad.params").write_bytes(DAMAGED[cause])
    with pytest.raises(mx.MXNetError, match=rf"bad\.params: .*{cause}"):
        mx.nd.load(tmp_path / "bad.params")


def test_what_cannot_be_saved_leaves_the_old_file(tmp_path):
    path, x = tmp_path / "a", mx.nd.ones(2)
    path.write_bytes(b"old")
    for data in ([x, VALUES], {1: x}, {"\ud800": x}, None):
        with pytest.raises(mx.MXNetError, match=r"save (takes|cannot)"):
            mx.nd.save(path, data)
    assert path.read_bytes() == b"old"
