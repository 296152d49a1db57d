from ge.compiler.aliasing import state_ports, updated_slots

from ..build import apply, data, graph


def owners(built, also=()):
    return {repr(port): node.name for port, node in state_ports(built, also).items()}


def test_state_passes_through_updates_and_switches_but_not_through_arithmetic():
    cache, x, flag = data("cache", [1], type="RefData"), data("x", [1]), data("flag", [], "bool")
    write = apply("AssignAdd", cache, x, name="write")
    results = [apply("Switch", write, flag, name="switch"), apply("Neg", write), apply("AssignAdd", x, cache)]
    assert updated_slots(write.node) == {0: 0}
    carriers = ["cache:0", "write:0", "switch:0", "switch:1"]
    assert owners(graph([cache, x, flag], results)) == dict.fromkeys(carriers, "cache")


def test_a_subgraph_may_return_the_state_that_it_is_passed():
    cache, argument = data("cache", [1], type="RefData"), data("argument", [1])
    body = graph([argument], [argument], "body")
    call = apply("PartitionedCall", [cache], outputs=1, name="call")
    call.node.subgraphs = [body]
    assert owners(graph([cache], [call])) == {"cache:0": "cache", "call:0": "call"}
    assert (owners(body), owners(body, body.inputs)) == ({}, {"argument:0": "argument"})
