"""What a dump holds, whichever program wrote it."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ...error import GeError
from ...graph import DataType
from ..tensors.stored_tensor import StoredTensor

Role: TypeAlias = Literal["input", "output", "after", "node_input", "node_output"]
# The graph's own tensors. One that is "after" is an input as a run left it.
BOUNDARY_ROLES, RESULT_ROLES = ("input", "output", "after"), ("output", "after")


@dataclass(frozen=True)
class Place:
    """Identifies one tensor of a run."""

    role: Role
    index: int  # among the graph's inputs or outputs, or among the node's
    node: str | None = None  # for an input or output of the graph, the node that produces it
    port: int = 0  # of that node
    op_type: str | None = None
    subgraph: str | None = None  # None in the root graph
    iteration: int = 0  # how often the node had run before
    original: tuple[str, int] | None = None  # the node and port that a fused node's output replaces
    name: str | None = None  # of a graph's output, where the model names it
    sample: str | None = None  # of a set, each of which is one run

    @property
    def source(self) -> tuple[str, int]:
        """The node and port in the user's graph."""
        return self.original or (
            self.node or "",
            self.port if self.role in BOUNDARY_ROLES else self.index,
        )

    def __str__(self) -> str:
        if self.role in BOUNDARY_ROLES:
            return f"{f'{self.sample}/' if self.sample else ''}{self.role}_{self.index}"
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
    is_named_by_user: bool = False  # its file or key follows no tool's convention
    is_converted: bool = False  # from a container, by msaccucmp

    @property
    def stored(self) -> StoredTensor:
        if isinstance(self.content, GeError):
            raise self.content
        return self.content


@dataclass
class Dump:
    """Tensors in run order, where the files record it."""

    name: str
    tensors: list[DumpedTensor] = field(default_factory=list)
    single: bool = False  # a tensor given alone, which is paired without a name
    graph: str | None = None  # its exact name, where a manifest gives it
    device: str | None = None
    options: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # choices that were made by default, to show to the user
    unreadable: list[str] = field(default_factory=list)  # errors of files whose header cannot be read
    damaged: list[DumpedTensor] = field(default_factory=list)  # those files, described by their names
    is_keyed: bool = False  # an .npz or a dict
