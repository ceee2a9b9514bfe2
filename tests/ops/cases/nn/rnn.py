from .. import Case, Input


def rnn(mode, count, layers=1, bidirectional=False, time=3, training=False, **attrs):
    """Two samples of size 3 and states of size 2, for which there are `count` parameters."""
    rows = layers * (1 + bidirectional)
    states = [(rows, 2, attrs.get("projection_size", 2))] + [(rows, 2, 2)] * (mode == "lstm")
    attrs |= {"mode": mode, "state_size": 2, "num_layers": layers, "bidirectional": bidirectional}
    return Case("RNN", [(time, 2, 3), Input((count,), -0.7, 0.7), *states], attrs, training)


CASES = [
    rnn("rnn_relu", 14, state_outputs=True),
    rnn("rnn_tanh", 60, 2, True),
    rnn("lstm", 112, 1, True, state_outputs=True),
    rnn("lstm", 84, 2, projection_size=1, state_outputs=True),
    rnn("lstm", 56, time=0, state_outputs=True),
    rnn("gru", 78, 2, state_outputs=True, p=0.5),
    rnn("gru", 78, 2, p=0.5, training=True),
    Case(
        "RNN",
        [Input(values=[[[1]], [[-9]], [[2]]]), Input(values=[2, 3, 1, -2]), Input(values=[[[1]]])],
        {"mode": "rnn_relu", "state_size": 1, "num_layers": 1},
        expected=[[[4]], [[0]], [[3]]],
    ),
    Case("_rnn_param_concat", [(4,), (2,)], {"dim": 0, "num_args": 2}),
]
