"""Convolutional networks in PyTorch, with seeded weights, for the kinds of model that are not downloaded."""

import torch
from torch import nn

# MobileNetV2's stages: the expansion, the channels, the number of blocks, and the first block's stride.
_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


def _layer(channels: int, filters: int, kernel: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    convolution = nn.Conv2d(channels, filters, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [convolution, nn.BatchNorm2d(filters)]


class _InvertedResidual(nn.Sequential):
    def __init__(self, channels: int, filters: int, expansion: int, stride: int):
        wide = channels * expansion
        expand = [*_layer(channels, wide, 1), nn.ReLU6()] if expansion > 1 else []
        super().__init__(*expand, *_layer(wide, wide, 3, stride, wide), nn.ReLU6(), *_layer(wide, filters, 1))
        self.has_shortcut = stride == 1 and channels == filters

    def forward(self, x):
        return x + super().forward(x) if self.has_shortcut else super().forward(x)


class _UNetLevel(nn.Module):
    """Two convolutions, the levels below at half the size, and two more convolutions on both results."""

    def __init__(self, channels: int, filters: int, levels_below: int):
        super().__init__()
        self.down, self.below = self._pair(channels, filters), None
        if levels_below:
            inner = _UNetLevel(filters, 2 * filters, levels_below - 1)
            self.below = nn.Sequential(nn.MaxPool2d(2), inner, nn.ConvTranspose2d(2 * filters, filters, 2, 2))
            self.up = self._pair(2 * filters, filters)

    @staticmethod
    def _pair(channels: int, filters: int) -> nn.Module:
        return nn.Sequential(
            *_layer(channels, filters, 3), nn.ReLU(), *_layer(filters, filters, 3), nn.ReLU()
        )

    def forward(self, x):
        x = self.down(x)
        return x if self.below is None else self.up(torch.cat([x, self.below(x)], 1))


def mobilenet_v2() -> nn.Module:
    layers, channels = [*_layer(3, 32, 3, 2), nn.ReLU6()], 32
    for expansion, filters, blocks, stride in _STAGES:
        for block in range(blocks):
            layers.append(_InvertedResidual(channels, filters, expansion, 1 if block else stride))
            channels = filters
    layers += [*_layer(channels, 1280, 1), nn.ReLU6(), nn.AdaptiveAvgPool2d(1), nn.Flatten()]
    return _seeded(nn.Sequential(*layers, nn.Linear(1280, 1000)))


def unet() -> nn.Module:
    return _seeded(nn.Sequential(_UNetLevel(3, 32, 4), nn.Conv2d(32, 2, 1)))


def _seeded(network: nn.Module) -> nn.Module:
    """He's initialisation keeps activations near 1. Subnormal ones would slow every runtime down."""
    generator = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        if parameter.ndim > 1:
            nn.init.kaiming_normal_(parameter, generator=generator)
        else:
            nn.init.uniform_(parameter, 0.5, 1, generator=generator)
    return network
