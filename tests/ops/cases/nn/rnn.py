from .. import SINGLE, Case, Input, given, indices, scrambled

NO_STEPS = "expected from 0 to 0"


def rnn(mode, count, layers=1, bidirectional=False, time=3, training=False, **attrs):
    """Two samples of size 3 and states of size 2, for which there are `count` parameters."""
    rows = layers * (1 + bidirectional)
    states = [(rows, 2, attrs.get("projection_size", 2))] + [(rows, 2, 2)] * (mode == "lstm")
    attrs |= {"mode": mode, "state_size": 2, "num_layers": layers, "bidirectional": bidirectional}
    states += [indices([1, 3])] * ("use_sequence_length" in attrs)
    inputs = [(time, 2, 3), Input((count,), -0.7, 0.7), *states]
    return Case(
        "RNN", inputs, attrs, training, refuses_empty=NO_STEPS * ("use_sequence_length" in attrs)
    )


CASES = [
    rnn("rnn_relu", 14, state_outputs=True),
    rnn("rnn_tanh", 60, 2, True),
    rnn("lstm", 112, 1, True, state_outputs=True),
    rnn("lstm", 84, 2, projection_size=1, state_outputs=True),
    rnn("lstm", 56, time=0, state_outputs=True),
    rnn("gru", 78, 2, state_outputs=True, p=0.5),
    rnn("gru", 78, 2, p=0.5, training=True),
    rnn("gru", 78, 2, state_outputs=True, use_sequence_length=True),
    rnn("lstm", 112, 1, True, state_outputs=True, use_sequence_length=True),
    rnn("lstm", 56, state_outputs=True, lstm_state_clip_min=-0.3, lstm_state_clip_max=0.4),
    # Both directions add up their input, and the second one starts at the sequence's own end.
    Case(
        "RNN",
        [*given([[[1]], [[2]], [[4]]], [1, 1, 1, 1, 0, 0, 0, 0], [[[8]], [[16]]]), indices([2])],
        {"mode": "rnn_relu", "state_size": 1, "num_layers": 1, "bidirectional": True}
        | {"use_sequence_length": True, "state_outputs": True},
        expected=[[[9, 19]], [[11, 18]], [[0, 0]]],
        others=[[[[11]], [[19]]]],
        refuses_empty=NO_STEPS,
    ),
    # Every gate is a half, so c = clip(6 / 2) and h = tanh(c) / 2.
    Case(
        "RNN",
        given([[[1]]], [0] * 16, [[[1]]], [[[6]]]),
        {"mode": "lstm", "state_size": 1, "num_layers": 1, "state_outputs": True}
        | {"lstm_state_clip_min": -1, "lstm_state_clip_max": 1},
        dtypes=SINGLE,
        expected=[[[0.38079708]]],
        others=[[[[0.38079708]]], [[[1]]]],
    ),
    Case(
        "RNN",
        [Input(values=[[[1]], [[-9]], [[2]]]), Input(values=[2, 3, 1, -2]), Input(values=[[[1]]])],
        {"mode": "rnn_relu", "state_size": 1, "num_layers": 1},
        expected=[[[4]], [[0]], [[3]]],
    ),
    Case(
        "_rnn_param_concat", given([1, 2, 3], [4]), {"dim": 0, "num_args": 2}, expected=[1, 2, 3, 4]
    ),
    # From MXNet 1.9.1.
    Case(
        "RNN",
        [
            scrambled(2, 1, 3, step=1 / 2),
            scrambled(60, step=1 / 64),
            scrambled(4, 1, 2, step=1 / 8),
        ],
        {"mode": "rnn_tanh", "state_size": 2, "num_layers": 2, "bidirectional": True},
        dtypes=SINGLE,
        expected=[
            [[-0.310046, -0.729626, -0.688418, -0.549713]],
            [[0.057733, -0.71345, -0.626439, -0.533998]],
        ],
    ),
    Case(
        "RNN",
        [
            scrambled(2, 1, 3, step=1 / 2),
            scrambled(180, step=1 / 128),
            scrambled(4, 1, 2, step=1 / 8),
        ],
        {"mode": "gru", "state_size": 2, "num_layers": 2, "bidirectional": True},
        dtypes=SINGLE,
        expected=[
            [[-0.165475, -0.482028, -0.324092, -0.285944]],
            [[-0.365747, -0.532996, -0.219766, -0.377631]],
        ],
    ),
    Case(
        "RNN",
        [
            scrambled(2, 1, 3, step=1 / 2),
            scrambled(240, step=1 / 256),
            scrambled(4, 1, 2, step=1 / 8),
            scrambled(4, 1, 2, step=-1 / 4),
        ],
        {
            "mode": "lstm",
            "state_size": 2,
            "num_layers": 2,
            "bidirectional": True,
            "state_outputs": True,
        },
        dtypes=SINGLE,
        expected=[
            [[-0.047156, 0.048472, -0.104028, 0.239707]],
            [[-0.050978, -0.063665, -0.087276, 0.203279]],
        ],
        others=[
            [
                [[-0.245571, 0.022294]],
                [[0.358283, -0.34095]],
                [[-0.050978, -0.063665]],
                [[-0.104028, 0.239707]],
            ],
            [
                [[-0.526835, 0.046578]],
                [[0.548707, -0.625334]],
                [[-0.127163, -0.14085]],
                [[-0.173674, 0.417184]],
            ],
        ],
    ),
    Case(
        "RNN",
        [
            scrambled(2, 1, 3, step=1 / 2),
            scrambled(50, step=1 / 32),
            *given([[[0.5]]], [[[1, -2]]]),
        ],
        {
            "mode": "lstm",
            "state_size": 2,
            "num_layers": 1,
            "projection_size": 1,
            "state_outputs": True,
        },
        dtypes=SINGLE,
        expected=[[[0.073695]], [[0.113244]]],
        others=[[[[0.113244]]], [[[0.412635, -0.313186]]]],
    ),
]
