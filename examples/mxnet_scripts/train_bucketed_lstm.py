"""Train an LSTM language model on sentences of different lengths, with one network per bucket.

Run it with `python` under MXNet, or with `addback run`. The sentences count upwards, each in steps
of its own, so the next word follows from the last two.
"""

import argparse
import logging

import mxnet as mx
import numpy as np

PADDING = 0
VOCABULARY = 12
EMBEDDING, HIDDEN, LAYERS = 16, 32, 2
BATCH_SIZE = 16
BUCKETS = [6, 10, 16]


def make_sentences(count, rng):
    words = VOCABULARY - 1
    return [
        1 + (rng.randint(words) + rng.randint(1, 4) * np.arange(rng.randint(3, 17))) % words
        for _ in range(count)
    ]


class SentenceIter(mx.io.DataIter):
    """Batches of sentences padded to their bucket's length, labelled with the next word."""

    def __init__(self, sentences, rng):
        super().__init__(BATCH_SIZE)
        self.rng = rng
        self.batches = []
        buckets = {length: [] for length in BUCKETS}
        for sentence in sentences:
            length = min(length for length in BUCKETS if length >= len(sentence))
            buckets[length].append(np.pad(sentence, (0, length + 1 - len(sentence))))
            if len(buckets[length]) == BATCH_SIZE:
                self.batches.append(np.stack(buckets[length]))
                buckets[length] = []
        self.default_bucket_key = max(BUCKETS)
        self.provide_data = self.describe("data", self.default_bucket_key)
        self.provide_label = self.describe("softmax_label", self.default_bucket_key)
        self.reset()

    def describe(self, name, length):
        return [mx.io.DataDesc(name, (self.batch_size, length), layout="NT")]

    def reset(self):
        self.order = iter(self.rng.permutation(len(self.batches)))

    def next(self):
        words = self.batches[next(self.order)]
        length = words.shape[1] - 1
        return mx.io.DataBatch(
            [mx.nd.array(words[:, :-1])],
            [mx.nd.array(words[:, 1:])],
            pad=0,
            bucket_key=length,
            provide_data=self.describe("data", length),
            provide_label=self.describe("softmax_label", length),
        )


def language_model(length):
    net = mx.sym.Embedding(
        mx.sym.Variable("data"), input_dim=VOCABULARY, output_dim=EMBEDDING, name="embed"
    )
    zeros = mx.sym.zeros((LAYERS, BATCH_SIZE, HIDDEN))
    net = mx.sym.RNN(
        data=mx.sym.swapaxes(net, dim1=0, dim2=1),
        parameters=mx.sym.Variable("lstm_weight"),
        state=zeros,
        state_cell=zeros,
        mode="lstm",
        state_size=HIDDEN,
        num_layers=LAYERS,
        name="lstm",
    )
    net = mx.sym.Reshape(mx.sym.swapaxes(net, dim1=0, dim2=1), shape=(BATCH_SIZE * length, HIDDEN))
    net = mx.sym.FullyConnected(net, num_hidden=VOCABULARY, name="decode")
    label = mx.sym.Reshape(mx.sym.Variable("softmax_label"), shape=(-1,))
    net = mx.sym.SoftmaxOutput(net, label, use_ignore=True, ignore_label=PADDING, name="softmax")
    return net, ("data",), ("softmax_label",)


def starting_weights(rng):
    net, inputs, labels = language_model(max(BUCKETS))
    shape = (BATCH_SIZE, max(BUCKETS))
    shapes, _, _ = net.infer_shape(data=shape, softmax_label=shape)
    return {
        name: mx.nd.array(rng.uniform(-0.3, 0.3, shape))
        for name, shape in zip(net.list_arguments(), shapes)
        if name not in inputs + labels
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", help="the .npz file to write")
    path = parser.parse_args().results
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    rng = np.random.RandomState(0)
    train = SentenceIter(make_sentences(400, rng), rng)
    test = SentenceIter(make_sentences(100, rng), rng)

    perplexities, test_perplexities = [], []
    module = mx.mod.BucketingModule(language_model, train.default_bucket_key, context=mx.cpu())
    module.fit(
        train,
        eval_data=test,
        eval_metric=mx.metric.Perplexity(ignore_label=PADDING),
        num_epoch=5,
        arg_params=starting_weights(rng),
        optimizer="adam",
        optimizer_params={"learning_rate": 0.01, "wd": 1e-5, "clip_gradient": 5},
        batch_end_callback=lambda batch: perplexities.append(batch.eval_metric.get()[1]),
        eval_end_callback=lambda epoch: test_perplexities.append(epoch.eval_metric.get()[1]),
    )

    test.reset()
    module.forward(test.next(), is_train=False)
    np.savez(
        path,
        perplexities=perplexities,
        test_perplexities=test_perplexities,
        probabilities=module.get_outputs()[0].asnumpy(),
        **{name: value.asnumpy() for name, value in module.get_params()[0].items()},
    )


if __name__ == "__main__":
    main()
