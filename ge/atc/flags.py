"""ATC's flags: how they are written, and which options they stand for."""

import warnings
from collections.abc import Mapping, Sequence

from ..error import GeError, GeWarning, UnsupportedError, did_you_mean
from ..session.options import INTERFACE_FLAGS

INTERFACE_KEYS = {flag: key for key, flag in INTERFACE_FLAGS.items() if key != "input_shape"}
DEVICE_KEYS = {
    "soc_version": "ge.socVersion",
    "precision_mode": "ge.exec.precision_mode",
    "precision_mode_v2": "ge.exec.precision_mode_v2",
    "keep_dtype": "ge.run.keepDtype",
    "modify_mixlist": "ge.exec.modify_mixlist",
    "customize_dtypes": "ge.customizeDtypes",
    "is_weight_clip": "ge.is_weight_clip",
    "allow_hf32": "ge.exec.allow_hf32",
    "fusion_switch_file": "ge.fusionSwitchFile",
    "optimization_switch": "ge.optimizationSwitch",
    "oo_level": "ge.oo.level",
    "oo_constant_folding": "ge.oo.constantFolding",
}
# Each with the value, if any, that is ATC's default.
_KERNEL_VARIANTS = {
    "op_select_implmode": "high_performance",
    "op_precision_mode": "",
    "enable_small_channel": "0",
    "deterministic": "0",
    "deterministic_level": "0",
}
_QUANTISER = "it needs Huawei's compression tools. Quantise with AMCT first, and convert its ONNX model"
_REFUSED = {
    "compression_optimize_conf": ("", _QUANTISER),
    "sparsity": ("0", _QUANTISER),
    "enable_compress_weight": ("false", _QUANTISER),
    "compress_weight_conf": ("", _QUANTISER),
    "cal_conf": ("", _QUANTISER),
    "op_name_map": ("", "it renames a framework's operators"),
    "enable_scope_fusion_passes": ("", "it is for TensorFlow's scopes"),
    "weight": ("", "only Caffe models have a separate file of weights"),
    "raw_ge_options": ("", "give those options as flags, or with -O when you run the graph"),
}
_INERT = """
    ac_parallel_enable aicore_num atomic_clean_policy auto_tune_mode buffer_optimize build_config check_report
    cluster_config core_type debug_dir device_id disable_reuse_memory display_model_info dump_mode
    enable_attr_compression enable_single_stream export_compile_stat external_weight
    h2d_overlapped_with_compute hccl_sub_comm_config host_env_cpu host_env_os input_hint_shape jit_compile
    json log mdl_bank_path multi_stream_parallel_mode om oo_dead_code_elimination op_bank_path
    op_compiler_cache_dir op_compiler_cache_mode op_debug_config op_debug_level optypelist_for_implmode
    quant_dumpable raw_ge_options_ignore_unsupported save_original_model shape_generalized_build_mode
    static_model_ops_lower_limit status_check target tiling_schedule_optimize topo_sorting_mode virtual_type
"""
_KNOWN = [
    *("model", "framework", "output", "mode", "singleop"),
    *INTERFACE_KEYS,
    *DEVICE_KEYS,
    *_KERNEL_VARIANTS,
    *_REFUSED,
    *_INERT.split(),
]


def parse_flags(arguments: Sequence[str]) -> dict[str, str]:
    """The value of each flag, by its full name. As in ATC, the last one counts, and an empty one is unset."""
    flags, pending = {}, list(arguments)
    while pending:
        argument = pending.pop(0)
        if not argument.startswith("-"):
            advice = "A value with spaces or semicolons needs quotes"
            raise GeError(f"{argument!r} is not a flag, and ATC takes nothing else. {advice}")
        written, equals, value = argument.partition("=")
        name = _full_name(written)
        if not equals and name != "raw_ge_options_ignore_unsupported":
            if not pending or pending[0].startswith("--"):
                raise GeError(f"--{name} needs a value")
            value = pending.pop(0)
        flags[name] = value.strip()
    return {name: value for name, value in flags.items() if value}


def check_flags(flags: Mapping[str, str]) -> None:
    """Refuse the flags whose effect on results cannot be emulated, and warn of those that pick a variant."""
    for name, (default, reason) in _REFUSED.items():
        if flags.get(name, default) != default:
            raise UnsupportedError(f"--{name} would change results, and cannot be honoured: {reason}")
    for name, default in _KERNEL_VARIANTS.items():
        if flags.get(name, default) != default:
            effect = "picks variants of the chip's kernels, which the emulation does not tell apart"
            warnings.warn(f"--{name}={flags[name]} {effect}", GeWarning, stacklevel=2)


def options_of(flags: Mapping[str, str], keys: Mapping[str, str]) -> dict[str, str]:
    return {key: flags[name] for name, key in keys.items() if name in flags}


def _full_name(written: str) -> str:
    name = written.lstrip("-").replace("-", "_")
    matches = [name] if name in _KNOWN else [known for known in _KNOWN if name and known.startswith(name)]
    if not matches:
        raise GeError(f"ATC has no flag {written}.{did_you_mean(name, _KNOWN)}")
    if len(matches) > 1:
        raise GeError(f"{written} may be any of {', '.join(f'--{match}' for match in matches)}")
    return matches[0]
