import numpy as np
import pytest

from ge.devices.npu import collect_findings
from ge.graph import Layout
from ge.session.runner import Runner

from ....build import apply, const, data, graph
from ..running import options

RNG = np.random.default_rng(0)
IMAGE = RNG.standard_normal((2, 3, 20, 21), np.float32)


def network():
    """Images and matrices whose layouts are padded, with a product that overflows float16."""
    x, filter = data("x", IMAGE.shape), const(RNG.standard_normal((5, 3, 3, 3), np.float32))
    y = apply("Relu", apply("Conv2D", x, filter, strides=[1] * 4, pads=[1] * 4, data_format="NCHW"))
    y = apply("BatchMatMul", y, const(RNG.standard_normal((21, 7), np.float32) * 2000), name="product")
    return graph([x], [y, apply("Tanh", y)])


@pytest.mark.parametrize("overflow", ["saturate", "inf_nan"])
@pytest.mark.parametrize("kernels", ["auto", "tuned"])
def test_a_run_gives_the_same_bytes_and_findings_watched_or_not(overflow, kernels):
    runner = Runner(network(), options({"ge.run.overflow": overflow, "ge.run.kernels": kernels}))
    outcomes, seen = [], []
    for watchers in ([], [lambda run: seen.append(run.site.node.type)]):
        with collect_findings() as findings:
            outputs = runner.run([IMAGE], watchers)
        outcomes.append(([(y.get_format(), y.shape, y.numpy().tobytes()) for y in outputs], findings))
    assert "TransData" in seen
    assert [finding.node for finding in findings] == ["product"]
    assert outcomes[0] == outcomes[1]


def test_a_run_that_nobody_watches_packs_nothing(monkeypatch):
    runner = Runner(network(), options())
    with collect_findings():
        runner.run([IMAGE])
        monkeypatch.setattr(Layout, "pack", lambda *_: pytest.fail("a tensor was packed"))
        runner.run([IMAGE])


def test_an_output_has_the_same_format_watched_or_not():
    x = data("x", IMAGE.shape)
    pool = apply("AdaptiveMaxPool2d", x, output_size=[3, 4])
    runner = Runner(graph([x], [pool]), options())
    unwatched, watched = (runner.run([IMAGE], watchers) for watchers in ([], [lambda run: None]))
    assert len(watched) == 2
    assert [y.get_format() for y in unwatched] == [y.get_format() for y in watched]
