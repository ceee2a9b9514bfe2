import numpy as np
import pytest
from support.quantized import IMAGE, drawn_arrays, network

import addback as mx
from addback.cli import main

onnx = pytest.importorskip("onnx")
runtime = pytest.importorskip("onnxruntime")

S, C = mx.sym, mx.sym.contrib
N = None  # the batch axis
IMAGES, ROWS, STEPS = (N, 4, 7, 8), (N, 6), (5, N, 12)


def recurrent(mode, **options):
    def build(x):
        states = [S.zeros((4, 0, 3))] * (2 if mode == "lstm" else 1)
        sizes = {"state_size": 3, "num_layers": 2, "bidirectional": True}
        return S.RNN(x, S.var("flat"), *states, mode=mode, **sizes, **options)

    return build


def attention(x):
    scores = C.interleaved_matmul_selfatt_qk(x, heads=2)
    return C.interleaved_matmul_selfatt_valatt(x, scores.softmax(), heads=2)


def cross_attention(x):
    scores = C.interleaved_matmul_encdec_qk(x.slice_axis(2, 0, 6), x, heads=2)
    return C.interleaved_matmul_encdec_valatt(x, scores, heads=2)


def unary(x):
    names = "abs ceil cos cosh erf exp floor reciprocal relu sigmoid sign sin sinh softsign tan"
    names += " tanh negative arctan square logical_not hard_sigmoid zeros_like ones_like"
    small = "arcsin arccos log sqrt rsqrt"
    return [getattr(S, n)(x) for n in names.split()] + [
        getattr(S, n)(x.sigmoid()) for n in small.split()
    ]


def pools(x):
    window = {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)}
    return [
        S.Pooling(x, pool_type=kind, pooling_convention=size, count_include_pad=counts, **window)
        for kind in ("max", "avg")
        for size in ("valid", "full")
        for counts in (True, False)
    ]


def lengths(x):
    return x.sum(axis=1).abs().floor().clip(1, 4)


CASES = {
    "unary": (ROWS, unary),
    "scalars": (ROWS, lambda x: [2 - x, 2 / x, 2**x, x**2, x > 0, x <= 0, x != 0, S.maximum(x, 0)]),
    "binary": (
        ROWS,
        lambda x: [x * x - x / x.exp(), x < -x, S.add_n(x, x, x), S.where(x > 0, x, -x)],
    ),
    "leaky": (
        IMAGES,
        lambda x: [S.LeakyReLU(x, act_type=k) for k in ("elu", "selu", "gelu", "prelu", "leaky")],
    ),
    "reshape": (
        IMAGES,
        lambda x: [x.reshape(s) for s in [(-3, -2), (0, -4, -1, 2, -3), (-1, 8), (0, -1)]],
    ),
    "reversed_reshape": (IMAGES, lambda x: S.reshape(x, (-1, 0), reverse=True)),
    "like": (
        IMAGES,
        lambda x: [S.reshape_like(x.flatten(), x), S.broadcast_like(x.mean(1, True), x)],
    ),
    "axes": (
        IMAGES,
        lambda x: [x.transpose(), x.swapaxes(0, 2), S.stack(x, x, axis=-1), S.reverse(x, (0, 2))],
    ),
    "blocks": (
        IMAGES,
        lambda x: [x.depth_to_space(2), x.pad(mode="reflect", pad_width=(0, 0, 0, 0, 1, 2, 3, 0))],
    ),
    "repeat": (
        ROWS,
        lambda x: [x.repeat(2), x.repeat(2, 0), x.tile((2, 1, 3)), C.arange_like(x, start=2)],
    ),
    "slices": (
        ROWS,
        lambda x: [S.slice(x, (N, 4), (N, N), (-1, -2)), *x.split(6, squeeze_axis=True)],
    ),
    "take": (ROWS, lambda x: [S.take(x, x * 9, 1, m) for m in ("clip", "wrap")]),
    "embedding": (ROWS, lambda x: S.Embedding(x.abs(), input_dim=9, output_dim=3)),
    "reduce": (
        IMAGES,
        lambda x: [x.sum(), x.max((0, 2)), S.mean(x, 1, exclude=True), x.argmax(2), x.prod(1)],
    ),
    "masks": (
        ROWS,
        lambda x: [
            S.softmax(x, lengths(x).astype("int32"), use_length=True),
            S.SequenceMask(x, lengths(x), True, -2, 1),
        ],
    ),
    "softmax": (
        IMAGES,
        lambda x: [
            S.SoftmaxOutput(x),
            S.SoftmaxOutput(x, multi_output=True),
            S.log_softmax(x, axis=1, temperature=2),
        ],
    ),
    "norms": (
        IMAGES,
        lambda x: [
            S.BatchNorm(x, axis=3),
            S.LayerNorm(x, axis=1),
            S.InstanceNorm(x),
            S.LRN(x, nsize=3),
            S.L2Normalization(x, mode="spatial"),
        ],
    ),
    "convolution": (
        IMAGES,
        lambda x: S.Deconvolution(
            S.Convolution(x, kernel=(3, 2), num_filter=4, num_group=2),
            kernel=(3, 3),
            stride=(2, 2),
            adj=(1, 0),
            num_filter=2,
        ),
    ),
    "pools": (IMAGES, pools),
    "resize": (
        IMAGES,
        lambda x: [
            C.BilinearResize2D(x, height=9, width=5, align_corners=a) for a in (True, False)
        ],
    ),
    "rescale": (
        IMAGES,
        lambda x: [
            C.AdaptiveAvgPooling2D(x, output_size=(3, 5)),
            S.UpSampling(x, scale=3, sample_type="nearest"),
        ],
    ),
    "products": (
        STEPS,
        lambda x: [S.FullyConnected(x, num_hidden=2, flatten=False), S.batch_dot(x, x, True)],
    ),
    "attention": (STEPS, lambda x: [attention(x), cross_attention(x)]),
    "lstm": (STEPS, recurrent("lstm", state_outputs=True)),
    "gru": (STEPS, recurrent("gru")),
    "rnn_relu": (STEPS, recurrent("rnn_relu")),
    "nms": (
        (N, 60, 6),
        lambda x: [
            C.box_nms(x, 0.1, topk=k, id_index=i, in_format=f, out_format=f)
            for k, i, f in [(-1, 0, "center"), (20, -1, "corner")]
        ],
    ),
    "decode": (
        (N, 9, 4),
        lambda x: C.box_decode(x, S.var("anchors"), std2=0.5, clip=0.3, format="corner"),
    ),
    "roi_align": (
        IMAGES,
        lambda x: C.ROIAlign(
            x, S.concat(S.arange(-1, 2).reshape((3, 1)), S.arange(12).reshape((3, 4))), (2, 3), 0.7
        ),
    ),
}


def sized(pattern, batch):
    return tuple(batch if n is None else n for n in pattern)


def parameters(net, shape):
    random = np.random.default_rng(0)
    shapes, _, states = net.infer_shape(data=shape)
    names = net.list_arguments() + net.list_auxiliary_states()
    return {
        name: mx.nd.array(random.uniform(0.1 if name.endswith("var") else -1, 1, size))
        for name, size in zip(names, shapes + states)
        if name != "data" and not name.endswith("label")
    }


def check(path, net, stored, shape):
    data = np.random.default_rng(1).standard_normal(shape, np.float32)
    executor = net.simple_bind(mx.cpu(), grad_req="null", data=shape)
    executor.copy_params_from(stored, stored, allow_extra_params=True)
    results = runtime.InferenceSession(path).run(None, {"data": data})
    for got, want in zip(results, executor.forward(data=data), strict=True):
        np.testing.assert_allclose(got, want.asnumpy(), rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_onnx_runtime_gives_the_same_outputs(name, dynamic, tmp_path):
    pattern, build = CASES[name]
    made = build(S.var("data"))
    net, shape = S.Group(made) if isinstance(made, list) else made, sized(pattern, 2)
    stored, path = parameters(net, shape), str(tmp_path / "model.onnx")
    mx.onnx.export_model(net, stored, [shape], [np.float32], path, False, dynamic, [pattern])
    onnx.checker.check_model(path, full_check=True)
    for batch in (2, 5) if dynamic else (2,):
        check(path, net, stored, sized(pattern, batch))


def test_composites_are_exported_through_their_parts(tmp_path):
    x = S.var("data").as_np_ndarray()
    net, path = S.np.tanh(x * 2 + x).reshape(-1, 3).as_nd_ndarray(), str(tmp_path / "model.onnx")
    mx.onnx.export_model(net, {}, [(2, 6)], onnx_file_path=path)
    check(path, net, {}, (2, 6))


def test_all_that_cannot_be_exported_is_listed_and_the_old_file_stays(tmp_path):
    net = S.Dropout(S.gammaln(S.erfinv(S.var("data"))), mode="always")
    (path := tmp_path / "model.onnx").write_text("old")
    with pytest.raises(mx.MXNetError, match=r"erfinv.*gammaln.*Dropout with mode='always'"):
        mx.contrib.onnx.export_model(net, {}, [(2, 3)], onnx_file_path=path)
    assert path.read_text() == "old"


def test_a_model_beyond_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("addback.onnx._file.MAX_BYTES", 8)
    net = S.FullyConnected(S.var("data"), num_hidden=2)
    with pytest.raises(mx.MXNetError, match="2 GiB"):
        mx.onnx.export_model(net, parameters(net, (1, 3)), [(1, 3)], "float32", tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_importing_is_refused_by_name():
    with pytest.raises(mx.MXNetError, match="import_model"):
        mx.contrib.onnx.import_model("model.onnx")


@pytest.mark.parametrize(("shape", "batch"), [((0, 6), 5), ((2, 6), 2)])
def test_the_command_frees_the_batch_size_or_says_that_it_is_fixed(shape, batch, tmp_path, capsys):
    net = S.SoftmaxOutput(S.FullyConnected(S.var("data").reshape(shape), num_hidden=3))
    stored, prefix, path = parameters(net, (2, 6)), str(tmp_path / "m"), str(tmp_path / "m.onnx")
    mx.model.save_checkpoint(prefix, 0, net, stored, {})
    assert main(["export", prefix, "--shape", "data=2,6", "--out", path]) == 0
    said = capsys.readouterr().out
    assert "agrees with addback" in said
    assert ("every size is fixed" in said) == (batch == 2)
    check(path, net, stored, (batch, 6))


def test_a_quantized_graph_is_refused_by_its_own_operators(tmp_path):
    net = network()
    parameters = drawn_arrays(net, data=IMAGE)
    del parameters["data"]
    with pytest.raises(mx.MXNetError, match=r"_sg_mkldnn_conv \(in 'first', 'second'\).*float32"):
        mx.onnx.export_model(net, parameters, [IMAGE], onnx_file_path=tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
