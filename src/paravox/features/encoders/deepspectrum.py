"""DeepSpectrum (Amiriparian et al. 2017): what an image network sees in a clip's spectrogram.

As in the ComParE 2020 baseline: a mel-scaled frequency axis, the colour map magma, and the global
average pooling layer of a ResNet.
"""

import numpy as np
import torch
from matplotlib import colormaps
from PIL import Image
from transformers import ConvNextImageProcessorPil, ResNetModel

from paravox.audio import RATE
from paravox.features.encoders.checkpoint import Checkpoint, Part
from paravox.features.encoders.restoring import restore
from paravox.features.spectrograms import band_power, decibels, hann, mel_corners

SIDE = 227
FFT_SIZE = 512
FLOOR_DB = -80.0  # Without a floor, digital silence would flatten the colours.

# How a picture is prepared, unless the checkpoint says otherwise.
_IMAGENET = {
    "size": 224,
    "crop_pct": 0.875,
    "resample": Image.Resampling.BICUBIC,
    "image_mean": (0.485, 0.456, 0.406),
    "image_std": (0.229, 0.224, 0.225),
}


def draw(signal: np.ndarray) -> Image.Image:
    """Return the spectrogram as a square, whatever its duration, with low frequencies below."""
    level_db = decibels(band_power(signal, hann(FFT_SIZE), FFT_SIZE // 2, None), FLOOR_DB)
    level_db -= level_db.min()
    level_db /= level_db.max() or 1
    bins = np.rint(mel_corners(SIDE, 0, RATE / 2)[1:-1] * FFT_SIZE / RATE).astype(int)
    # Shrunk before it is coloured, so that a long clip's picture takes little memory.
    shades = Image.fromarray(level_db.T).resize((SIDE, level_db.shape[1]), Image.Resampling.BOX)
    return Image.fromarray(colormaps["magma"](np.asarray(shades)[bins[::-1]], bytes=True)[..., :3])


class DeepSpectrum:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._model = restore(checkpoint, ResNetModel, ("resnet.", "")).to(device)
        self._device = device
        self._prepare = ConvNextImageProcessorPil(
            **{name: checkpoint.preprocessing.get(name, usual) for name, usual in _IMAGENET.items()}
        )

    def __call__(self, signal: np.ndarray) -> dict[Part, np.ndarray]:
        pixels: torch.Tensor = self._prepare(draw(signal), return_tensors="pt").pixel_values
        return {"states": self._model(pixels.to(self._device)).pooler_output.cpu().numpy()}
