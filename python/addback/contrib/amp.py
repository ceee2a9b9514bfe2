"""`mx.contrib.amp`: MXNet's names for automatic mixed precision, which libraries import.

addback has no kernels that gain from 16 bits, so each function refuses.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from addback.core.errors import MXNetError
from addback.core.missing import explain_missing

__all__ = [
    "LossScaler",
    "convert_bucketing_module",
    "convert_hybrid_block",
    "convert_model",
    "convert_symbol",
    "init",
    "init_trainer",
    "list_conditional_fp32_ops",
    "list_fp32_ops",
    "list_loss_output_functions",
    "list_lp16_fp32_ops",
    "list_lp16_ops",
    "list_lp16_use_fp32_params",
    "list_widest_type_cast",
    "scale_loss",
    "unscale",
]

_amp_initialized = _amp_loss_scale_initialized = False  # GluonNLP asks

_CAST = "cast operators to 16 bits; leave the call out, and they run in float32"
_SCALE = "scale losses and gradients; float32 needs no scaling, so call backward on the loss itself"
_CONVERT = "convert a model to 16 bits; use the float32 model as it is"
_LIST = "list operators by precision, since it casts none"


def _refusing(name: str, task: str) -> Callable[..., NoReturn]:
    message = f"amp.{name}: addback has no automatic mixed precision, and cannot {task}"

    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise MXNetError(message)

    refuse.__name__ = refuse.__qualname__ = name
    refuse.__doc__ = message
    return refuse


init = _refusing("init", _CAST)
init_trainer = _refusing("init_trainer", _SCALE)
scale_loss = _refusing("scale_loss", _SCALE)
unscale = _refusing("unscale", _SCALE)
LossScaler = _refusing("LossScaler", _SCALE)
convert_bucketing_module = _refusing("convert_bucketing_module", _CONVERT)
convert_hybrid_block = _refusing("convert_hybrid_block", _CONVERT)
convert_model = _refusing("convert_model", _CONVERT)
convert_symbol = _refusing("convert_symbol", _CONVERT)
list_conditional_fp32_ops = _refusing("list_conditional_fp32_ops", _LIST)
list_fp32_ops = _refusing("list_fp32_ops", _LIST)
list_loss_output_functions = _refusing("list_loss_output_functions", _LIST)
list_lp16_fp32_ops = _refusing("list_lp16_fp32_ops", _LIST)
list_lp16_ops = _refusing("list_lp16_ops", _LIST)
list_lp16_use_fp32_params = _refusing("list_lp16_use_fp32_params", _LIST)
list_widest_type_cast = _refusing("list_widest_type_cast", _LIST)

explain_missing(globals())
