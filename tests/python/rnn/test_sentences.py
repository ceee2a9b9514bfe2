import pytest

import addback as mx


def test_words_are_numbered_around_the_ids_in_use():
    encoded, vocab = mx.rnn.encode_sentences([["a", "b"], ["b", "c"]], invalid_label=1)
    assert encoded == [[0, 2], [2, 3]]
    assert mx.rnn.encode_sentences([["x", "a", "y"]], vocab, 1, unknown_token="?")[0] == [[4, 0, 4]]
    with pytest.raises(AssertionError, match="vocab lacks 'z'"):
        mx.rnn.encode_sentences([["z"]], vocab)


@pytest.mark.parametrize("layout", ["NT", "TN"])
def test_batches_are_padded_and_labelled_with_the_next_word(layout):
    sentences = [[1], [2, 3], [4, 5, 6], [7, 8, 9], [1] * 10]
    batches = mx.rnn.BucketSentenceIter(sentences, 2, [3, 2, 9], 0, layout=layout)
    assert batches.default_bucket_key == 3
    rows = []
    for batch in batches:
        assert batch.provide_data[0].shape == batch.data[0].shape
        pair = (x[0].asnumpy() for x in (batch.data, batch.label))
        rows += zip(*((x.T if layout == "TN" else x).tolist() for x in pair))
    assert sorted(rows) == [
        ([1, 0], [0, 0]),
        ([2, 3], [3, 0]),
        ([4, 5, 6], [5, 6, 0]),
        ([7, 8, 9], [8, 9, 0]),
    ]


def test_an_id_is_never_rounded():
    with pytest.raises(mx.MXNetError, match="16777217"):
        mx.rnn.BucketSentenceIter([[2**24 + 1]], 1)
