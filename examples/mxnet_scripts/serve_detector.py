"""Serve an SSD-style detector from a checkpoint, on images of changing size.

Run it with `python` under MXNet, or with `addback run`. The weights are random, so the boxes mean
nothing, but both find the same ones.
"""

import argparse
import os
import tempfile

import mxnet as mx
import numpy as np

CLASSES = 3
ANCHOR_SIZES = [(0.2, 0.3), (0.5, 0.7)]
ANCHOR_RATIOS = (1, 2, 0.5)
ANCHORS_PER_CELL = 4
# Batch, height and width. Some come back, as they do in a server.
REQUESTS = [(1, 96, 96), (1, 120, 160), (2, 75, 101), (1, 96, 96), (1, 200, 64), (1, 120, 160)]


def downsample(data, channels, name):
    data = mx.sym.Convolution(
        data, num_filter=channels, kernel=(3, 3), pad=(1, 1), no_bias=True, name=f"{name}_conv"
    )
    data = mx.sym.BatchNorm(data, fix_gamma=False, name=f"{name}_bn")
    data = mx.sym.Activation(data, act_type="relu")
    return mx.sym.Pooling(
        data, kernel=(2, 2), stride=(2, 2), pool_type="max", pooling_convention="full"
    )


def predict_per_anchor(features, count, name):
    values = mx.sym.Convolution(
        features, num_filter=ANCHORS_PER_CELL * count, kernel=(3, 3), pad=(1, 1), name=name
    )
    return mx.sym.Flatten(mx.sym.transpose(values, axes=(0, 2, 3, 1)))


def detector():
    features = downsample(downsample(mx.sym.Variable("data"), 16, "stem1"), 32, "stem2")
    anchors, scores, offsets = [], [], []
    for level, sizes in enumerate(ANCHOR_SIZES):
        features = downsample(features, 32, f"level{level}")
        anchors.append(mx.sym.contrib.MultiBoxPrior(features, sizes=sizes, ratios=ANCHOR_RATIOS))
        scores.append(predict_per_anchor(features, CLASSES + 1, f"class{level}"))
        offsets.append(predict_per_anchor(features, 4, f"box{level}"))
    scores = mx.sym.Reshape(mx.sym.Concat(*scores, dim=1), shape=(0, -1, CLASSES + 1))
    scores = mx.sym.SoftmaxActivation(mx.sym.transpose(scores, axes=(0, 2, 1)), mode="channel")
    return mx.sym.contrib.MultiBoxDetection(
        scores,
        mx.sym.Concat(*offsets, dim=1),
        mx.sym.Concat(*anchors, dim=1),
        threshold=0.4,
        nms_threshold=0.45,
        nms_topk=40,
        name="detection",
    )


def save_random_checkpoint(prefix, rng):
    def draw(name, shape):
        if name.endswith(("gamma", "var")):
            return mx.nd.array(rng.uniform(0.8, 1.2, shape))
        scale = np.prod(shape[1:]) ** -0.5 if name.endswith("weight") else 0.1
        return mx.nd.array(rng.normal(0, scale, shape))

    net = detector()
    arg_shapes, _, aux_shapes = net.infer_shape(data=(1, 3, 96, 96))
    args = {n: draw(n, s) for n, s in zip(net.list_arguments(), arg_shapes) if n != "data"}
    aux = {n: draw(n, s) for n, s in zip(net.list_auxiliary_states(), aux_shapes)}
    mx.model.save_checkpoint(prefix, 0, net, args, aux)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", help="the .npz file to write")
    path = parser.parse_args().results
    rng = np.random.RandomState(0)

    with tempfile.TemporaryDirectory() as folder:
        prefix = os.path.join(folder, "ssd")
        save_random_checkpoint(prefix, rng)
        net, args, aux = mx.model.load_checkpoint(prefix, 0)
    module = mx.mod.Module(net, label_names=None, context=mx.cpu())
    module.bind(data_shapes=[("data", (1, 3, 96, 96))], for_training=False)
    module.set_params(args, aux)

    results = {}
    for request, (count, height, width) in enumerate(REQUESTS):
        pixels = mx.nd.array(rng.randint(0, 256, (count, height, width, 3)), dtype="uint8")
        data = (pixels.astype("float32").transpose((0, 3, 1, 2)) - 127.5) / 64
        module.forward(mx.io.DataBatch([data]), is_train=False)
        for image, rows in enumerate(module.get_outputs()[0].asnumpy()):
            found = rows[rows[:, 0] >= 0]  # class, score, left, top, right, bottom
            results[f"boxes_{request}_{image}"] = found
            print(f"{width}x{height}: {len(found)} boxes, the best scores {found[0, 1]:.4f}")
    np.savez(path, **results)


if __name__ == "__main__":
    main()
