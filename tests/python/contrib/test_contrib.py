import zipfile

import pytest

import addback as mx
from addback.contrib import text


def test_operators_have_their_long_names():
    from addback.contrib.ndarray import box_iou

    assert box_iou is mx.contrib.nd.box_iou is mx.nd.contrib.box_iou
    assert mx.contrib.symbol is mx.contrib.sym is mx.sym.contrib


def test_older_autograd():
    product = mx.contrib.autograd.grad_and_loss(lambda a, b: a * b, argnum=1)
    (grad,), loss = product(mx.nd.array([2]), mx.nd.array([3]))
    assert (grad.asscalar(), loss.asscalar()) == (2, 6)


def test_a_loaders_last_batch_is_padded():
    loader = [(mx.nd.ones((n, 1)), mx.nd.ones(n, dtype="int32")) for n in (2, 1)]
    batches = mx.contrib.io.DataLoaderIter(loader)
    seen = [(x.pad, x.label[0].asnumpy().tolist()) for x in batches]
    assert seen == [(0, [1, 1]), (1, [1, 0])]
    batches.reset()
    assert len(list(batches)) == 2


def test_vocabulary():
    counter = text.utils.count_tokens_from_str("b a C\nc d <pad> ", to_lower=True)
    vocab = text.vocab.Vocabulary(counter, most_freq_count=3, reserved_tokens=["<pad>"])
    assert vocab.idx_to_token == ["<unk>", "<pad>", "c", "a", "b"]
    assert vocab.to_indices(["a", "d"]) == [3, 0]
    assert vocab.to_tokens([2]) == ["c"]


@pytest.mark.parametrize("content", ["a 1 2\nb 3 4", "\ufeff2 2\r\na 1 2 \r\n\r\nb 3 4 \r\n"])
def test_vectors_stay_with_their_tokens(content, tmp_path):
    (tmp_path / "v").write_bytes(content.encode())
    vectors = text.embedding.CustomEmbedding(tmp_path / "v", reserved_tokens=["<pad>"])
    found = vectors.get_vecs_by_tokens(["B", "<pad>", "a"], lower_case_backup=True)
    assert found.asnumpy().tolist() == [[3, 4], [0, 0], [1, 2]]
    both = text.embedding.CompositeEmbedding(text.vocab.Vocabulary({"b": 1}), [vectors] * 2)
    both.update_token_vectors("<unk>", mx.nd.ones(4))
    assert both.idx_to_vec.asnumpy().tolist() == [[1, 1, 1, 1], [3, 4, 3, 4]]


def test_a_short_line_is_named(tmp_path):
    (tmp_path / "v").write_text("a 1 2\nb 3\n")
    with pytest.raises(mx.MXNetError, match=r"line 2 .* 2 numbers"):
        text.embedding.CustomEmbedding(tmp_path / "v")


def test_published_vectors_are_fetched_and_unpacked(tmp_path, monkeypatch):
    (folder := tmp_path / "gluon/embeddings/glove").mkdir(parents=True)
    with zipfile.ZipFile(folder / "glove.6B.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "a 1 2\n")
    monkeypatch.setenv("MXNET_GLUON_REPO", tmp_path.as_uri())
    vectors = text.embedding.create(
        "GloVe", pretrained_file_name="glove.6B.50d.txt", embedding_root=tmp_path / "kept"
    )
    assert vectors.get_vecs_by_tokens("a").asnumpy().tolist() == [1, 2]
