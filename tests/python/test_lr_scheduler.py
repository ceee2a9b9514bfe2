import pytest

import addback as mx
from addback.lr_scheduler import (
    CosineScheduler,
    FactorScheduler,
    MultiFactorScheduler,
    PolyScheduler,
)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        (FactorScheduler(2, 0.5, 3, base_lr=8), [8, 8, 8, 4, 4, 3]),
        (MultiFactorScheduler([2, 3], 0.5, 8, warmup_steps=2), [0, 4, 8, 4, 2, 2]),
        (PolyScheduler(4, 17, final_lr=1), [17, 10, 5, 2, 1, 1]),
        (CosineScheduler(4, 8, 0, 2, 1, "constant"), [1, 1, 8, 4, 0, 0]),
    ],
)
def test_rates(schedule, rates):
    assert [schedule(update) for update in range(6)] == pytest.approx(rates)


def test_a_schedule_can_start_late():
    assert FactorScheduler(2, 0.5, base_lr=8)(7) == 1
    assert PolyScheduler(4, 17, final_lr=1)(9) == 1


def test_steps_are_logged(caplog):
    caplog.set_level("INFO")
    for schedule in (FactorScheduler(2, 0.5, base_lr=8), MultiFactorScheduler([2], 0.5, 8)):
        for update in range(5):
            schedule(update)
    assert caplog.messages == ["Update[3]: Change learning rate to 4.00000e+00"] * 2


def test_bad_settings_are_named():
    with pytest.raises(mx.MXNetError, match="increasing"):
        MultiFactorScheduler([3, 2])
    with pytest.raises(mx.MXNetError, match="factor is 2"):
        FactorScheduler(1, 2)
