"""Inference against what GE itself inferred for a real network of convolutions."""

import pytest

import ge
from ge.compiler.inference import Inference


@pytest.mark.corpus
def test_shapes_and_types_are_those_that_ge_recorded(corpus):
    dumps = corpus / "graphs" / "ge_proto"
    before = ge.load(dumps / "hpa_00001_BeforeSummaryHandle.txt")
    after = ge.load(dumps / "hpa_00008_after_infershape.txt")
    inferred = {
        node.name: [(spec.dtype, spec.shape) for spec in specs]
        for node, specs in Inference(check_types=True).visit(before).outputs.items()
        if node.type != "NetOutput"
    }
    recorded = {
        node.name: [(desc.data_type, tuple(desc.shape)) for desc in node.output_descs]
        for node in after.nodes
        if node.type != "NetOutput"
    }
    assert len(inferred) > 100
    assert inferred == recorded
