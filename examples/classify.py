"""Print the five likeliest ImageNet classes of a photo, by ResNet-50.

The first run downloads the weights (about 100 MB) from the Hugging Face hub, into its cache.
"""

from __future__ import annotations

import argparse
import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from resnet import resnet

import addback as mx

WEIGHTS = "timm/resnet50.a1_in1k", "model.safetensors"
CLASS_NAMES = "microsoft/resnet-50", "config.json"
PACKAGES = {"PIL": "pillow", "huggingface_hub": "huggingface_hub", "safetensors": "safetensors"}

# How the weights' publisher prepares a photo.
SIZE, CROP = 224, 0.95
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def require_packages() -> None:
    if missing := [package for module, package in PACKAGES.items() if not find_spec(module)]:
        sys.exit(f"missing {', '.join(missing)}: run pip install '.[examples]' in addback's folder")


def read_photo(path: Path) -> NDArray[Any]:
    """The upright photo's central square, normalised, as a batch of one."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            if file.mode.startswith(("I", "F")):  # converting these would clip them to white
                raise ValueError("it has more than 8 bits a channel")
            photo = ImageOps.exif_transpose(file).convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"cannot read the photo {path}: {getattr(error, 'strerror', None) or error}")
    square = ImageOps.fit(photo, (SIZE, SIZE), Image.Resampling.BICUBIC, bleed=(1 - CROP) / 2)
    pixels: NDArray[Any] = (np.asarray(square) / 255 - MEAN) / STD
    return pixels.transpose(2, 0, 1)[None].astype(np.float32)


def download(repository: str, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name))
    except OSError as error:
        sys.exit(f"cannot download {name} of {repository}: {' '.join(str(error).split())}")


def class_probabilities(batch: NDArray[Any]) -> NDArray[Any]:
    from safetensors.numpy import load_file

    weights = load_file(download(*WEIGHTS))
    net = mx.sym.softmax(resnet(50))
    args = {name: mx.nd.array(weights[name]) for name in net.list_arguments() if name != "data"}
    aux = {name: mx.nd.array(weights[name]) for name in net.list_auxiliary_states()}
    exe = net.bind(mx.cpu(), {"data": mx.nd.array(batch), **args}, aux_states=aux)
    return np.asarray(exe.forward()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path, metavar="PHOTO", help="a JPEG, PNG or other image file")
    path = parser.parse_args().photo
    require_packages()
    (probabilities,) = class_probabilities(read_photo(path))
    names = json.loads(download(*CLASS_NAMES).read_bytes())["id2label"]
    for index in np.argsort(-probabilities)[:5]:
        print(f"{probabilities[index]:6.1%}  {names[str(index)]}")


if __name__ == "__main__":
    main()
