"""Single trials of `addback.testing`, with the fields of their Combination as keywords."""

from addback.testing import trials
from addback.testing.placement import copied


def call(sample, **how):
    return trials.call(sample, trials.Combination(**how))


def executor(sample, gradients, reqs=("write",), **how):
    return trials.executor(sample, trials.Combination(reqs=reqs, **how), gradients)


def autograd(sample, gradients, reqs=("write",), **how):
    return trials.autograd(sample, trials.Combination(reqs=reqs, **how), gradients)


def plain_gradients(sample):
    """The gradients by input position, from the NumPy kernels on the default layout."""
    reqs = dict.fromkeys(sample.arguments, "write")
    with sample.running_on("numpy"):
        return trials.recorded(sample, list(map(copied, sample.inputs)), reqs, "default")[1]
