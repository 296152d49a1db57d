"""Which rows are left out before their cells are read, and why."""

import re
from collections.abc import Mapping

from ..error import GeError
from ..registry.operator import Operator
from .table import Row

_ENABLED = {"true", "1", "1.0", "yes", "y"}
_DISABLED = {"false", "0", "0.0", "no", "n"}


def exclusion(row: Row, operator: Operator | None, options: Mapping[str, str]) -> str | None:
    enabled = row.cells.get("is_enabled", "true")
    if enabled.lower() not in _ENABLED | _DISABLED:
        raise GeError(f"is_enabled is {enabled!r:.40}, but must be True or False")
    if enabled.lower() in _DISABLED:
        return "is_enabled is false"
    if "api_name" in row.cells and "op_name" not in row.cells:
        return "it tests an aclnn or framework call (api_name), not a graph operator (op_name)"
    if operator is None:
        return f"the operator {row.operator!r:.80} is unknown" if row.operator else None
    if operator.subgraphs:
        return f"{operator.type} needs subgraphs, which a row cannot give"
    if operator.kernel is None:
        return f"{operator.type} has no kernel: give it one with ge.kernel in a --plugin"
    if options.get("ge.run.device") == "npu" and "soc_series" in row.cells:
        from ..devices.npu.chips import DEFAULT_CHIP

        if not _is_for(row.cells["soc_series"], chip := options.get("ge.socVersion", DEFAULT_CHIP)):
            return f"soc_series is {row.cells['soc_series']!r:.80}, which leaves out {chip}"
    return None


def expects_refusal(row: Row) -> bool:
    """Whether the row is wrong on purpose, as a remark such as "expect ACL_ERROR_INVALID_PARAM" says."""
    return re.search(r"\bexpect\w* ACL(NN)?_ERR", row.cells.get("remark", ""), re.IGNORECASE) is not None


def _is_for(series: str, chip: str) -> bool:
    """A series is the start of its chips' names. A minus before one leaves it out."""
    names = re.findall(r"(-?)(\w+)", series.lower().replace("910_95", "950"))
    wanted = [chip.lower().startswith(name) for minus, name in names if not minus]
    unwanted = [chip.lower().startswith(name) for minus, name in names if minus]
    return (any(wanted) or not wanted) and not any(unwanted)
