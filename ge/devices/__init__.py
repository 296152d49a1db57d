"""Devices: what supplies the passes, kernels and memory of a run."""

from .device import Device, register_device

__all__ = ["Device", "register_device"]
