import sys

import pytest

import addback as mx
from addback.core.extras import require


def test_a_missing_package_is_named_with_its_install_command(monkeypatch):
    assert require("json", "image").loads("1") == 1
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(mx.MXNetError, match=r'pip install opencv-python-headless.*"\.\[image\]"'):
        mx.image.imdecode(b"image")
