"""Running graphs: sessions, their options, and their dumps."""

from ..error import GeError
from .session import Session, run

__all__ = ["GeError", "Session", "run"]
