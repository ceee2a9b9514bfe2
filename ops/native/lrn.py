"""LRN's gradient as a few formulas on shifted views. oneDNN has a fast one only for AVX-512."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops import formula as f
from addback.ops.definitions.nn.normalization import LRN
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import MAX_INPUTS, evaluation
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import unblocked


@kernel("native", LRN, method="backward")
def backward(op: LRN, call: Call) -> Kernel:
    require(op.nsize + 2 <= MAX_INPUTS, "the window is large")
    spec, reach, share = unblocked(call.inputs[1]), op.nsize // 2, op.alpha / op.nsize
    batch, channels, *plane = spec.shape
    padded = unblocked(Spec((batch, channels + 2 * reach, *plane), layout=spec.layout))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        def run(term: f.Term, given: Tensors, out: Tensor, adds: bool = False) -> None:
            builder.run(*evaluation(term, given, out, adds, call.threads))

        def shifted(term: f.Term, given: Tensors) -> list[Tensor]:
            """The values of `term` at each place of the window, which are 0 beyond the ends."""
            whole = builder.temporary(padded)
            for begin in (0, reach + channels) if reach else ():
                run(f.as_term(0), [], whole.cut(1, begin, reach))
            views = [whole.cut(1, i, channels) for i in range(op.nsize)]
            run(term, given, views[reach])
            return views

        (grad, data), (a, b, *window) = inputs, f.inputs(2 + op.nsize)
        total, base, direct = (
            sum(window[1:], window[0]),
            builder.temporary(spec),
            builder.temporary(spec),
        )
        run(total * share + op.knorm, [grad, data, *shifted(b * b, inputs)], base)
        power = 1 / (f.sqrt(b) * f.sqrt(f.sqrt(b))) if op.beta == 0.75 else f.power(b, -op.beta)
        run(a * power, [grad, base], direct)
        through_base = shifted(a * b / window[0], [direct, data, base])
        run(
            a - b * total * (2 * op.beta * share),
            [direct, data, *through_base],
            outputs[0],
            adds[0],
        )

    return Kernel([spec, spec], [spec], emit, accumulates={0}, detail="formula")
