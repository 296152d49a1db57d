"""`torch.npu`: the queries and settings of one idle device, with the chip that the options name."""

import contextlib
import time
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

import torch

from ..error import UnsupportedError
from . import engine

matmul, conv = SimpleNamespace(allow_hf32=False), SimpleNamespace(allow_hf32=True)
config = SimpleNamespace(allow_internal_format=False)
aclnn = conv
FloatTensor, HalfTensor, BFloat16Tensor = torch.FloatTensor, torch.HalfTensor, torch.BFloat16Tensor
IntTensor, LongTensor, BoolTensor = torch.IntTensor, torch.LongTensor, torch.BoolTensor
_state = SimpleNamespace(device=0, deterministic_level=0)


def _always(value: Any) -> Callable[..., Any]:
    def constant(*arguments: object, **keywords: object) -> Any:
        return value

    return constant


is_available = is_initialized = is_jit_compile_false = _always(True)
is_current_stream_capturing = can_device_access_peer = _is_in_bad_fork = _always(False)
device_count = _always(1)
memory_allocated = max_memory_allocated = memory_reserved = max_memory_reserved = _always(0)
memory_cached = max_memory_cached = utilization = get_sync_debug_mode = _always(0)
memory_summary = _always("")
get_device_capability = _always(None)
# These bear only on a device's speed, memory and queues.
init = synchronize = empty_cache = ipc_collect = set_stream = set_compile_mode = _always(None)
reset_peak_memory_stats = reset_max_memory_allocated = reset_max_memory_cached = _always(None)
reset_accumulated_memory_stats = set_per_process_memory_fraction = set_op_timeout_ms = _always(None)
set_sync_debug_mode = set_device_limit = set_stream_limit = reset_stream_limit = _always(None)


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(f"ge-run's stand-in for torch.npu has no {name!r}")


def memory_stats(device: object = None) -> dict[str, int]:
    return {}


def set_device(device: int | str | torch.device) -> None:
    """Every index names the one device, so that a program written for the fourth card runs too."""
    _state.device = device if isinstance(device, int) else torch.device(device).index or 0


def current_device() -> int:
    return _state.device


def get_device_name(device: object = None) -> str:
    return engine.settings.chip.name


def get_device_properties(device: object = None) -> SimpleNamespace:
    return SimpleNamespace(name=get_device_name(), total_memory=engine.settings.chip.memory or 32 * 2**30)


def mem_get_info(device: object = None) -> tuple[int, int]:
    return (get_device_properties().total_memory,) * 2


def is_bf16_supported(including_emulation: bool = False) -> bool:
    return engine.settings.chip.has_bfloat16


def is_support_inf_nan() -> bool:
    return engine.settings.chip.overflow != "saturate"


def set_option(options: dict[str, str]) -> None:
    """Of these, only the precision mode and HF32 reach a compiled graph. The others are for eager kernels."""
    if "ACL_PRECISION_MODE" in options:
        engine.global_options["ge.exec.precision_mode"] = options["ACL_PRECISION_MODE"]
    for key, switch in (("ALLOW_MATMUL_HF32", matmul), ("ALLOW_CONV_HF32", conv)):
        if key in options:
            switch.allow_hf32 = options[key] == "enable"


def set_deterministic_level(level: int) -> None:
    _state.deterministic_level = level


def _get_deterministic_level() -> int:
    return _state.deterministic_level


class _Generator:
    """The seed and the position in its stream from which compiled graphs draw."""

    def __init__(self) -> None:
        self.manual_seed(torch.initial_seed())

    def manual_seed(self, seed: int) -> None:
        self._seed, self._offset = int(seed), 0

    def initial_seed(self) -> int:
        return (self._seed + 2**63) % 2**64 - 2**63  # torchair writes it as an int64

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> None:
        self._offset = offset


_generator = _Generator()
default_generators = (_generator,) * 16
initial_seed = _generator.initial_seed


def manual_seed(seed: int) -> None:
    """Eager calls on the device draw from the CPU's generator, so that is seeded too."""
    _generator.manual_seed(seed)
    torch.default_generator.manual_seed(int(seed))


def seed() -> None:
    manual_seed(torch.default_generator.seed())


manual_seed_all, seed_all = manual_seed, seed


def get_rng_state(device: object = None) -> torch.Tensor:
    return torch.tensor([_generator.initial_seed(), _generator.get_offset()]).view(torch.uint8)


def set_rng_state(state: torch.Tensor, device: object = None) -> None:
    seed, offset = state.view(torch.int64).tolist()
    _generator.manual_seed(seed)
    _generator.set_offset(offset)


def get_rng_state_all() -> list[torch.Tensor]:
    return [get_rng_state()]


def set_rng_state_all(states: Sequence[torch.Tensor]) -> None:
    set_rng_state(states[0])


class Event:
    """All work is done when its call returns, so an event is only a time."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        self._time = 0.0

    def record(self, stream: object = None) -> None:
        if not torch.compiler.is_compiling():
            self._time = time.perf_counter()

    def elapsed_time(self, end_event: "Event") -> float:
        return (end_event._time - self._time) * 1000

    wait = synchronize = _always(None)
    query = _always(True)


class Stream:
    def __init__(self, device: object = None, priority: int = 0, **keywords: object) -> None:
        """There is no queue to make."""

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    wait_event = wait_stream = synchronize = __exit__ = _always(None)
    query = _always(True)

    def __enter__(self) -> "Stream":
        return self


current_stream = default_stream = _always(Stream())


def stream(stream: object) -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


def device(device: object) -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


StreamContext, device_of = stream, device


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]


def is_autocast_enabled() -> bool:
    return torch.is_autocast_enabled("cpu")


def get_autocast_dtype() -> torch.dtype:
    return torch.get_autocast_dtype("cpu" if is_autocast_enabled() else "npu")


def autocast(enabled: bool = True, dtype: torch.dtype = torch.float16, cache_enabled: bool = True) -> Any:
    return torch.autocast("npu", dtype, enabled, cache_enabled)


def refuse_graph_capture(*arguments: object, **keywords: object) -> NoReturn:
    raise UnsupportedError(
        "the modes reduce-overhead and npugraph_ex, like torch.npu.graph, replay a device's own kernels and "
        'bypass GE, so ge-run cannot run them: use torchair\'s default, config.mode = "max-autotune"'
    )


NPUGraph = graph = graph_pool_handle = make_graphed_callables = refuse_graph_capture
