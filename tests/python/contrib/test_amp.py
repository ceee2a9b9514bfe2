import pytest

import addback as mx
from addback.contrib.amp import amp


@pytest.mark.parametrize("name", amp.__all__)
def test_each_function_says_what_it_cannot_do(name):
    with pytest.raises(mx.MXNetError, match=rf"amp\.{name}: .*mixed precision, and cannot \w+"):
        getattr(mx.contrib.amp, name)("float16")
    assert amp._amp_initialized is False
