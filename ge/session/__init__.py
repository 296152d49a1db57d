"""Running graphs: sessions, their options, and their dumps."""

from .session import Session, run

__all__ = ["Session", "run"]
