"""Write the files that are made from the registry: the operator reference, the stubs and the index."""

from inspect import Parameter
from pathlib import Path

from ge.es.functions import OWNER, identifier, parameters
from ge.graph.attrs import SCALAR_KINDS, AttrKind
from ge.op.classes import Operator, accessors
from ge.registry import Attr, DynamicOutput, Input, catalog, reference

ROOT = Path(__file__).resolve().parent.parent
HEADING = "# Made from the registry by `make generate`. Do not edit.\n"
PYTHON_TYPES = {kind: type.__name__ for type, kind in SCALAR_KINDS.items()}


def built_in():
    return [operator for operator in catalog.all_operators() if operator.is_builtin and operator.is_public]


def operator_page():
    lines = [
        "# Operators",
        "",
        f"The {len(built_in())} built-in operators. `?` marks an optional port and `...` a dynamic one. An",
        "attribute with no default is required. `ge-run ops TYPE` adds the types that each port takes.",
        "This page is made from the registry by `make generate`.",
    ]
    for family, members in reference.by_family(built_in()).items():
        lines += ["", f"## {family.capitalize()}", "", "| Operator | Attributes | Meaning |", "|---|---|---|"]
        for operator in members:
            described = reference.describe(operator)
            attrs = [a["name"] + ("" if a["required"] else f"={a['default']!r}") for a in described["attrs"]]
            attrs += [f"subgraph {role.name}" for role in operator.subgraphs]
            cells = [
                f"`{reference.one_line(operator)}`",
                ", ".join(f"`{a}`" for a in attrs),
                described["summary"],
            ]
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def module_index():
    operators = (operator for operator in catalog.all_operators() if operator.is_builtin)
    return HEADING + "".join(f"{each.type} {each.module.removeprefix('ge.ops.')}\n" for each in operators)


def annotation(kind, given=True):
    """The Python type of an attribute, as it may be `given` or else as it is read back."""
    if kind.element is not None:
        return f"{'Sequence' if given else 'list'}[{annotation(kind.element, given)}]"
    return "Tensor | NDArray[Any]" if given and kind is AttrKind.TENSOR else PYTHON_TYPES[kind]


def class_stubs():
    signatures = {
        Operator._set_input: "src: NodeLike, output: int | str = 0",
        Operator._set_dynamic_input: "index: int, src: NodeLike, output: int | str = 0",
        Operator._update_desc: "desc: TensorDesc",
        Operator._update_dynamic_desc: "index: int, desc: TensorDesc",
        Operator._create: "count: int",
        Operator._set_subgraph: "*arguments: int | Graph | list[Graph]",
    }
    lines = [
        HEADING + "from collections.abc import Sequence\nfrom typing import Any\n",
        "from numpy.typing import NDArray\nfrom typing_extensions import Self\n",
        "from ..graph import DataType, Graph, Tensor, TensorDesc\nfrom ..graph.graph import NodeLike",
        "from .classes import Operator as Operator\n",
    ]
    for operator in built_in():
        kinds = {attr.name: attr.type for attr in operator.attrs}
        lines.append(f"class {operator.type}(Operator):")
        for name, method, first in accessors(operator):
            if method is Operator.get_attr:
                lines.append(f"    def {name}(self) -> {annotation(kinds[first], given=False)}: ...")
            else:
                arguments = signatures.get(method) or f"value: {annotation(kinds[first])}"
                lines.append(f"    def {name}(self, {arguments}) -> Self: ...")
        if lines[-1].startswith("class"):
            lines[-1] += " ..."
    return "\n".join([*lines, "def __getattr__(name: str) -> Any: ...  # custom operators\n"])


def function_stubs():
    lines = [
        HEADING + "from collections.abc import Sequence\nfrom typing import Any, NamedTuple\n",
        "from numpy.typing import NDArray\n\nfrom ..graph import DataType, Graph, Tensor",
        "from .graph_builder import GraphBuilder\nfrom .tensor_holder import TensorHolder, TensorLike\n",
    ]
    for operator in built_in():
        outputs = {
            identifier(port.name, set()): "list[TensorHolder]" if port.kind == "dynamic" else "TensorHolder"
            for port in operator.outputs
        }
        result = next(iter(outputs.values()), "None")
        if len(outputs) > 1:
            result = f"_{operator.type}Output"
            lines += [
                f"class {result}(NamedTuple):",
                *(
                    f"    {name}: {type}" + "  # type: ignore[assignment]" * hasattr(tuple, name)
                    for name, type in outputs.items()
                ),
            ]
        declared = parameters(operator)
        positional = [parameter_stub(*pair) for pair in declared if not isinstance(pair[1], Attr)]
        keywords = [parameter_stub(*pair) for pair in declared if isinstance(pair[1], Attr)]
        owner = f"{OWNER}: GraphBuilder | None = ..."
        if operator.inputs or positional:
            arguments = ", ".join([*positional, "*", *keywords, owner])
        else:
            arguments = ", ".join([owner, *(["*", *keywords] if keywords else [])])
        lines.append(f"def {operator.type}({arguments}) -> {result}: ...")
    return "\n".join([*lines, "def __getattr__(name: str) -> Any: ...  # custom operators\n"])


def parameter_stub(parameter, part):
    if isinstance(part, Attr):
        type = annotation(part.type)
    elif isinstance(part, DynamicOutput):
        type = "int"
    else:
        one = "TensorLike" if isinstance(part, Input) else "Graph"
        type = {"required": one, "optional": f"{one} | None", "dynamic": f"Sequence[{one}]"}[part.kind]
    return f"{parameter.name}: {type}" + ("" if parameter.default is Parameter.empty else " = ...")


FILES = {
    "docs/operators.md": operator_page,
    "ops/modules.txt": module_index,
    "ge/op/__init__.pyi": class_stubs,
    "ge/es/all.pyi": function_stubs,
}

if __name__ == "__main__":
    for name, make in FILES.items():
        (ROOT / name).write_text(make(), encoding="utf-8")
