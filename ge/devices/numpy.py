"""The numpy device: every graph as it is written, in host memory."""

from .device import Device


class NumpyDevice(Device):
    """Runs each node in its declared types and layouts, on the registry's kernels."""
