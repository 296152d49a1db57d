"""The options that sessions take, and the checking of their keys and values."""

import os
import re
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..error import GeError, GeWarning, UnsupportedError, did_you_mean
from ..registry.settings import Settings


class _Values(NamedTuple):
    pattern: str
    description: str


def _one_of(*values: str) -> _Values:
    return _Values("|".join(map(re.escape, values)), f"one of {', '.join(values)}")


_TEXT = _Values("(?s).*", "text")
_SWITCH = _one_of("0", "1")
_COUNT = _Values(r"[1-9]\d{0,18}", "a whole number above 0")

_GENERAL = {
    "ge.run.device": _TEXT,
    "ge.run.kernels": _one_of("auto", "reference", "tuned", "once"),
    "ge.run.threads": _Values(r"[1-9]\d{0,2}", "a whole number from 1 to 999"),
    "ge.run.float64": _SWITCH,
    "ge.run.updateInputs": _SWITCH,
    "ge.run.memoryLimit": _Values(r"\d{1,19}", "a number of bytes"),
    "ge.run.maxLoopIterations": _COUNT,
    "ge.run.weightsDir": _TEXT,
    "ge.exec.value_bins": _TEXT,
    "ge.graphRunMode": _SWITCH,
    "ge.oo.level": _one_of("O3", "O1"),
    "ge.oo.constantFolding": _one_of("true", "false"),
    "ge.fusionSwitchFile": _TEXT,
    "ge.optimizationSwitch": _TEXT,
    "ge.exec.enableDump": _SWITCH,
    "ge.exec.dumpPath": _TEXT,
    "ge.exec.dumpStep": _Values(r"(\d+(-\d+)?(\|\d+(-\d+)?)*)?", "steps such as 0|3-5|10"),
    "ge.exec.dumpMode": _one_of("output", "input", "all"),
    "ge.exec.dumpLayer": _TEXT,
}

# The options that change a graph's inputs and outputs, each with ATC's flag for it. `interface/` reads them.
INTERFACE_FLAGS = {
    "ge.inputShape": "input_shape",
    "ge.dynamicBatchSize": "dynamic_batch_size",
    "ge.dynamicImageSize": "dynamic_image_size",
    "ge.dynamicDims": "dynamic_dims",
    "ge.INPUT_NODES_SET_FP16": "input_fp16_nodes",
    "ge.insertOpFile": "insert_op_conf",
    "ge.outputNodeName": "out_nodes",
    "ge.outputDatatype": "output_type",
    **{key: key for key in ("input_shape", "input_shape_range", "input_format")},
    **{key: key for key in ("is_input_adjust_hw_layout", "is_output_adjust_hw_layout")},
}

# The npu device holds the tables of their values, and is imported only if one of them is given.
_NPU_CHOICES = ("ge.socVersion", "ge.exec.precision_mode", "ge.exec.precision_mode_v2")
_NPU_ONLY = {
    "ge.run.overflow": _one_of("saturate", "inf_nan"),
    "ge.run.keepDtype": _TEXT,
    "ge.run.outputPlacement": _one_of("host", "device"),
    **dict.fromkeys(_NPU_CHOICES, _TEXT),
    "ge.exec.modify_mixlist": _TEXT,
    "ge.exec.allow_hf32": _Values("true|false|[01]{0,2}", "true, false, 0, 1, or two digits such as 10"),
    "ge.is_weight_clip": _SWITCH,
    "ge.customizeDtypes": _TEXT,
}

# These control a real device's compiler, memory, streams and diagnostics.
_HARDWARE_ONLY = """
    ge.aicoreNum ge.bufferOptimize ge.enableSingleStream ge.enableSmallChannel ge.exec.atomicCleanPolicy
    ge.exec.dataInputsShapeRange ge.exec.dynamicGraphExecuteMode ge.exec.dynamicInput
    ge.exec.enable_exception_dump ge.exec.graphExecTimeout ge.exec.hostSchedulingMaxThreshold
    ge.exec.inputReuseMemIndexes ge.exec.input_fusion_size ge.exec.jobId ge.exec.memoryOptimizationPolicy
    ge.exec.outputReuseMemIndexes ge.exec.profilingMode ge.exec.profilingOptions ge.exec.rankId
    ge.exec.rankTableFile ge.exec.reuseZeroCopyMemory ge.exec.sessionId ge.exec.staticMemoryPolicy
    ge.exec.variable_acc ge.externalWeight ge.featureBaseRefreshable
    ge.graphMemoryMaxSize ge.graph_compiler_cache_dir ge.graph_key ge.hcomParallel ge.jit_compile
    ge.op_compiler_cache_dir ge.op_compiler_cache_mode ge.opDebugLevel ge.streamMaxParallelNum ge.streamNum
    ge.tiling_schedule_optimize ge.variableMemoryMaxSize
    ge.AllowMultiGraphParallelCompile ge.aoe_config_file ge.autoMultistreamParallelMode ge.build_inner_model
    ge.compile.h2dOverlappedWithCompute ge.debugDir ge.disableOptimizations ge.exec.allTensorNotEmpty
    ge.exec.enableEngineParallel ge.exec.exclude_engines ge.exec.frozenInputIndexes ge.exec.hostInputIndexes
    ge.exec.outputReuseInputMemIndexes ge.exec.static_model_ops_lower_limit ge.exportCompileStat
    ge.externalWeightDir ge.graphMaxParallelModelNum ge.inputBatchCpy ge.inputHintShape ge.mdl_bank_path
    ge.oo.deadCodeElimination ge.op_bank_path ge.opSelectImplmode ge.optypelistForImplmode ge.quant_dumpable
    ge.runFlag ge.shape_generalized_build_mode
    ac_parallel_enable event_sync_timeout op_debug_config stream_sync_timeout
"""
# torchair hands GE its own settings too.
_TORCHAIR_ONLY = """
    clone_input deadlock_check disable_mempool_reuse_in_same_fx enable_output_clone frozen_parameter
    frozenInput ge_dump_with_acl_config ge_run_with_torch_npu mode op_debug_option pattern_fusion_pass
    remove_noop_ops run_eagerly static_capture_size_limit aoe_mode work_path
"""
_CANNOT_CHANGE_RESULTS = {
    "ge.exec.deviceId": _Values(r"-1|\d+", "a device number, or -1"),
    "ge.session_device_id": _Values(r"\d+", "a device number"),
    "ge.exec.disableReuseMemory": _SWITCH,
    "ge.deterministic": _SWITCH,
    "ge.deterministicLevel": _one_of("0", "1", "2", "3"),
    "ge.constLifecycle": _one_of("graph", "session"),
    "ge.topoSortingMode": _one_of("0", "1", "2", "3"),
    "ge.dynamicNodeType": _SWITCH,
    "ge.exec.dumpDebugMode": _one_of("aicore_overflow", "atomic_overflow", "all"),
    **dict.fromkeys((_HARDWARE_ONLY + _TORCHAIR_ONLY).split(), _TEXT),
}

# These would change results, so each is refused unless it has this value, which has no effect.
_NOT_IMPLEMENTED = {
    "ge.compressionOptimizeConf": "",
    "ge.exec.op_precision_mode": "",
    "ge.exec.enableDumpDebug": "0",
    "ge.exec.dumpData": "tensor",
}

_IMPLEMENTED = {**_GENERAL, **dict.fromkeys(INTERFACE_FLAGS, _TEXT), **_NPU_ONLY, **_CANNOT_CHANGE_RESULTS}
KNOWN_OPTIONS = (*_IMPLEMENTED, *_NOT_IMPLEMENTED)


def checked(options: Mapping[str, str] | None) -> dict[str, str]:
    """Check the keys and values of `options`, and return a copy."""
    if not isinstance(options, Mapping | None):
        raise TypeError(f"options are a dict of strings, not {options!r}")
    for key, value in (options or {}).items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise TypeError(f"options are strings, as in GE, but {key!r} is {value!r}")
        if key in _IMPLEMENTED:
            if not re.fullmatch(_IMPLEMENTED[key].pattern, value, re.ASCII):
                raise GeError(f"option {key} is {value!r}, but must be {_IMPLEMENTED[key].description}")
            if key in _NPU_CHOICES and value:
                from ..devices.npu.config import check_choice

                check_choice(key, value)
        elif key in _NOT_IMPLEMENTED:
            if value != _NOT_IMPLEMENTED[key]:
                raise UnsupportedError(f"option {key}={value} would change results, and is not implemented")
        elif key.startswith("ge.run."):
            ours = [known for known in _IMPLEMENTED if known.startswith("ge.run.")]
            raise GeError(f"there is no option {key!r}.{did_you_mean(key, ours)} Known: {', '.join(ours)}")
        else:
            hint = did_you_mean(key, _near_misses(key))
            warnings.warn(f"option {key!r} is unknown, and has no effect.{hint}", GeWarning, stacklevel=3)
    return dict(options or {})


def _near_misses(key: str) -> list[str]:
    """The known keys that `key` may be a slip for. All share a prefix, so a loose likeness means nothing."""
    import difflib

    def likeness(known: str) -> float:
        typed, meant = (each.lower().rpartition(".")[2].replace("_", "") for each in (key[:200], known))
        return difflib.SequenceMatcher(None, typed, meant).ratio()

    return [known for known in KNOWN_OPTIONS if likeness(known) >= 0.85]


def over_defaults(defaults: Mapping[str, str], options: Mapping[str, str]) -> dict[str, str]:
    """Both in one. The two spellings of the precision mode are one choice."""
    modes = {"ge.exec.precision_mode", "ge.exec.precision_mode_v2"}
    overridden = modes if modes & options.keys() else ()
    return {key: value for key, value in defaults.items() if key not in overridden} | dict(options)


def environment_options() -> dict[str, str]:
    """The defaults in GE_RUN_OPTIONS. A value may hold semicolons, so only one before a key separates."""
    if not (text := os.environ.get("GE_RUN_OPTIONS", "").strip("; ")):
        return {}
    entries = [entry.partition("=") for entry in re.split(r";[;\s]*(?=[\w.]+\s*=)", text)]
    if not entries[0][1]:
        raise GeError(f"GE_RUN_OPTIONS is {text!r}, but must be of the form KEY=VALUE;KEY=VALUE")
    options = checked({key.strip(): value.strip() for key, _, value in entries})
    if os.environ.get("GE_RUN_DEVICE"):
        options.pop("ge.run.device", None)
    return options


def split_interface(options: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The options that change a graph's inputs and outputs, and the others."""
    interface = {key: value for key, value in options.items() if key in INTERFACE_FLAGS and value}
    return interface, {key: value for key, value in options.items() if key not in INTERFACE_FLAGS}


def device_name(options: Mapping[str, str]) -> str:
    return options.get("ge.run.device") or os.environ.get("GE_RUN_DEVICE") or "numpy"


def npu_options(options: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in options.items() if key in _NPU_ONLY}


def without_npu_options(options: Mapping[str, str]) -> dict[str, str]:
    """The options for a run of the same graph on the numpy device."""
    return {key: value for key, value in options.items() if key not in _NPU_ONLY} | {"ge.run.device": "numpy"}


def warn_of_npu_options(options: Mapping[str, str]) -> None:
    if device_name(options) == "numpy" and (unused := npu_options(options)):
        advice = "choose the npu device with ge.run.device=npu or --device npu"
        warnings.warn(
            f"{', '.join(unused)}: no effect on the numpy device; {advice}", GeWarning, stacklevel=4
        )


def settings_of(options: Mapping[str, str]) -> Settings:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    kernels: Any = options.get("ge.run.kernels", Settings.kernels)
    return Settings(
        kernels=kernels,
        threads=int(options.get("ge.run.threads", cores)),
        float64=options.get("ge.run.float64") == "1",
        optimise=options.get("ge.oo.level") != "O1",
        fold_constants=options.get("ge.oo.constantFolding") != "false",
        memory_limit=int(options["ge.run.memoryLimit"]) if "ge.run.memoryLimit" in options else None,
        max_loop_iterations=int(options.get("ge.run.maxLoopIterations", Settings.max_loop_iterations)),
    )
