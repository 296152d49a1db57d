"""GE's process-wide state, which here is only the global options."""

from collections.abc import Mapping

from ..error import SUCCESS
from ..session.options import checked
from ..session.session import global_options

__all__ = ["GeApi"]


class GeApi:
    """Sessions work without it. Those made between its two calls start from its options."""

    @classmethod
    def ge_initialize(cls, config: Mapping[str, str] | None = None) -> int:
        options = checked(config)
        global_options.clear()
        global_options.update(options)
        return SUCCESS

    @classmethod
    def ge_finalize(cls) -> int:
        global_options.clear()
        return SUCCESS
