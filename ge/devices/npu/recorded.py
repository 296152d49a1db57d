"""The npu device's options that `ge-run atc` records in a graph, with the text of their files."""

from collections.abc import Mapping

from ...error import GeError
from ...graph import Graph
from .lists import FILE_OPTIONS, RecordedFile, read_text

OPTIONS_ATTR, _TEXT_ATTR = "_ge_run_options", "_ge_run_text_of_"


def record_options(graph: Graph, options: Mapping[str, str]) -> None:
    graph.attrs = {key: value for key, value in graph.attrs.items() if not key.startswith(_TEXT_ATTR)}
    graph.attrs[OPTIONS_ATTR] = [f"{key}={value}" for key, value in options.items()]
    graph.attrs |= {_TEXT_ATTR + key: read_text(options, key) for key in FILE_OPTIONS if key in options}


def recorded_options(graph: Graph) -> dict[str, str]:
    entries = graph.attrs.get(OPTIONS_ATTR, [])
    if not isinstance(entries, list) or not all(isinstance(entry, str) and "=" in entry for entry in entries):
        raise GeError(f"attribute {OPTIONS_ATTR!r} of {graph} must be a list of KEY=VALUE")
    options = {key: value for key, _, value in (entry.partition("=") for entry in entries)}
    for key in options.keys() & FILE_OPTIONS:
        options[key] = RecordedFile(options[key], str(graph.attrs.get(_TEXT_ATTR + key, "")))
    return options
