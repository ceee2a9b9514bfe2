"""Fine-tune a checkpoint from a `.rec` file: a new head, on a body whose first stage is fixed.

Run it with `python` under MXNet, or with `addback run`. Both need OpenCV. The task is to tell which
way an image's stripes run.
"""

import argparse
import logging
import os
import tempfile

import mxnet as mx
import numpy as np

CLASSES = 4
BATCH_SIZE = 16
SHAPE = (3, 32, 32)


def write_records(path, count, rng):
    rows, columns = np.mgrid[:40, :40]
    writer = mx.recordio.MXRecordIO(path, "w")
    for index in range(count):
        label = rng.randint(CLASSES)
        angle = np.pi * label / CLASSES
        stripes = np.sin(rows * np.cos(angle) + columns * np.sin(angle) + rng.uniform(0, 6))
        image = 128 + stripes[..., None] * rng.uniform(20, 70, 3) + rng.normal(0, 25, (40, 40, 3))
        header = mx.recordio.IRHeader(0, label, index, 0)
        writer.write(mx.recordio.pack_img(header, image.clip(0, 255).astype(np.uint8)))
    writer.close()


def read_records(path):
    # No shuffling or random crops, which would make the results depend on the random generator.
    return mx.io.ImageRecordIter(
        path_imgrec=path,
        data_shape=SHAPE,
        batch_size=BATCH_SIZE,
        mean_r=123.68,
        mean_g=116.78,
        mean_b=103.94,
        std_r=58.4,
        std_g=57.1,
        std_b=57.4,
        preprocess_threads=2,
    )


def save_base_checkpoint(prefix, rng):
    """Save a classifier of ten classes, whose random weights take the place of trained ones."""
    net = mx.sym.Variable("data")
    for stage, channels in enumerate([16, 32], 1):
        net = mx.sym.Convolution(
            net,
            num_filter=channels,
            kernel=(3, 3),
            stride=(2, 2),
            pad=(1, 1),
            no_bias=True,
            name=f"stage{stage}_conv",
        )
        net = mx.sym.BatchNorm(net, fix_gamma=False, name=f"stage{stage}_bn")
        net = mx.sym.Activation(net, act_type="relu")
    net = mx.sym.Pooling(net, kernel=(1, 1), global_pool=True, pool_type="avg")
    net = mx.sym.FullyConnected(mx.sym.Flatten(net, name="features"), num_hidden=10, name="fc")
    net = mx.sym.SoftmaxOutput(net, name="softmax")

    def draw(name, shape):
        if name.endswith(("gamma", "var")):
            return mx.nd.array(rng.uniform(0.8, 1.2, shape))
        # The fixed stage keeps its moving variance of about 1, so its output must have as much.
        return mx.nd.array(rng.normal(0, 0.3 if name == "stage1_conv_weight" else 0.1, shape))

    arg_shapes, _, aux_shapes = net.infer_shape(data=(BATCH_SIZE, *SHAPE))
    inputs = ("data", "softmax_label")
    args = {n: draw(n, s) for n, s in zip(net.list_arguments(), arg_shapes) if n not in inputs}
    aux = {n: draw(n, s) for n, s in zip(net.list_auxiliary_states(), aux_shapes)}
    mx.model.save_checkpoint(prefix, 0, net, args, aux)


def fine_tune(folder, rng):
    train_path, test_path = os.path.join(folder, "train.rec"), os.path.join(folder, "test.rec")
    write_records(train_path, 200, rng)
    # Whole batches: otherwise what MXNet reads after a reset depends on how far it had prefetched.
    write_records(test_path, 4 * BATCH_SIZE, rng)
    save_base_checkpoint(os.path.join(folder, "base"), rng)

    base, args, aux = mx.model.load_checkpoint(os.path.join(folder, "base"), 0)
    net = base.get_internals()["features_output"]
    net = mx.sym.FullyConnected(net, num_hidden=CLASSES, name="head")
    net = mx.sym.SoftmaxOutput(net, name="softmax")
    args = {name: value for name, value in args.items() if not name.startswith("fc_")}
    args["head_weight"] = mx.nd.array(rng.normal(0, 0.1, (CLASSES, 32)))
    fixed = [name for name in net.list_arguments() if name.startswith("stage1_")]
    start = {k: v.asnumpy() for k, v in {**args, **aux}.items() if k.startswith("stage1_")}

    losses = []
    module = mx.mod.Module(net, context=mx.cpu(), fixed_param_names=fixed)
    module.fit(
        read_records(train_path),
        eval_metric="ce",
        num_epoch=4,
        arg_params=args,
        aux_params=aux,
        allow_missing=True,  # the head's bias is left to the initializer
        initializer=mx.init.Xavier(),
        optimizer="sgd",
        optimizer_params={
            "learning_rate": 0.05,
            "momentum": 0.9,
            "wd": 1e-3,
            "lr_scheduler": mx.lr_scheduler.FactorScheduler(step=20, factor=0.5),
        },
        batch_end_callback=lambda batch: losses.append(batch.eval_metric.get()[1]),
        epoch_end_callback=mx.callback.do_checkpoint(os.path.join(folder, "tuned")),
    )

    test = read_records(test_path)
    tuned = mx.mod.Module.load(os.path.join(folder, "tuned"), 4)
    tuned.bind(test.provide_data, test.provide_label, for_training=False)
    end = {name: value.asnumpy() for group in tuned.get_params() for name, value in group.items()}
    return {
        "losses": losses,
        "probabilities": tuned.predict(test).asnumpy(),
        "accuracy": dict(tuned.score(test, "acc"))["accuracy"],
        "fixed_change": max(np.abs(end[name] - start[name]).max() for name in start),
        **end,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", help="the .npz file to write")
    path = parser.parse_args().results
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as folder:
        results = fine_tune(folder, np.random.RandomState(0))
    print(f"test accuracy: {results['accuracy']:.4f}")
    np.savez(path, **results)


if __name__ == "__main__":
    main()
