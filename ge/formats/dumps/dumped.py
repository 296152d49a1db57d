"""What a dump holds, whichever program wrote it."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ...error import GeError
from ...graph import DataType
from ..tensors.stored_tensor import StoredTensor

Role: TypeAlias = Literal["input", "output", "node_input", "node_output"]


@dataclass(frozen=True)
class Place:
    """Which of a run's tensors something is."""

    role: Role
    index: int  # among the graph's inputs or outputs, or among the node's
    node: str | None = None  # for an input or output of the graph, the node that gives it
    port: int = 0  # of that node
    op_type: str | None = None
    subgraph: str | None = None  # None in the root graph
    iteration: int = 0  # how often the node had run before
    original: tuple[str, int] | None = None  # the node and port that a fused node's output stands for

    def __str__(self) -> str:
        if self.role in ("input", "output"):
            return f"{self.role}_{self.index}"
        scope = f"{self.subgraph}/" if self.subgraph else ""
        side = "input:" if self.role == "node_input" else ""
        return f"{scope}{self.node}:{side}{self.index}{f'#{self.iteration}' if self.iteration else ''}"


@dataclass(frozen=True, eq=False)
class DumpedTensor:
    """A tensor of a dump, or the reason why its file cannot be read."""

    place: Place
    content: StoredTensor | GeError
    file: str = ""  # its name within the dump
    graph: str | None = None  # the start of its file's name, where that names a graph
    declared: DataType | None = None  # the type in the graph, if the run computed in float64 instead
    exact_name: bool = True  # False if the node's name comes from a file name, which may have altered it
    precision: str | None = None  # what the npu device rounded the node's operands to: a type, or "hf32"
    inserted: bool = False  # whether the npu device added the node to the user's graph

    @property
    def stored(self) -> StoredTensor:
        if isinstance(self.content, GeError):
            raise self.content
        return self.content


@dataclass
class Dump:
    """Tensors in run order, as far as the files tell it."""

    name: str
    tensors: list[DumpedTensor] = field(default_factory=list)
    single: bool = False  # one tensor that was given by itself, and so needs no name to find its partner
    graph: str | None = None  # its true name, where a manifest gives it
    device: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was chosen on the user's behalf
    unreadable: list[str] = field(default_factory=list)  # errors of files whose tensors are not even known
    damaged: list[DumpedTensor] = field(default_factory=list)  # those files, as far as their names tell
