"""Finding the node that made an error, by replaying each one alone on its dumped inputs."""

from .reports import Fault, Location, Unchecked
from .search import locate

__all__ = ["Fault", "Location", "Unchecked", "locate"]
