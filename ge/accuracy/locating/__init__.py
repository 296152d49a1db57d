"""Finding the node that made an error, by replaying each one alone on what the device gave it."""

from .findings import Fault, Location, Unchecked
from .search import locate

__all__ = ["Fault", "Location", "Unchecked", "locate"]
