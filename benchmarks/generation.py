"""A torchair program that generates text, against eager PyTorch: the time for each token once compiled.

Both decode greedily in float32 with a growing cache. They start from the cache that eager PyTorch makes of
the prompt, since PyTorch takes about a minute to trace each graph. It runs in a process of its own, because
standing in for torch_npu changes PyTorch for good.
"""

import copy
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import ge
from ge.pytorch import wheel

from .harness import Bench, Row

_MODEL, _TOKENS = "HuggingFaceTB/SmolLM2-135M", 32
_NAME = f"SmolLM2-135M, {_TOKENS} tokens"


def run(bench: Bench) -> None:
    if bench.wants(_NAME):
        wheel.set_up()
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            bench.rows.append(process.submit(_measure, bench).result())


def _measure(bench: Bench) -> Row:
    ge.pytorch.enable({"ge.run.threads": str(bench.threads)})
    import torch
    import torchair
    import transformers

    torch.set_num_threads(bench.threads)
    torch.set_grad_enabled(False)
    model = transformers.AutoModelForCausalLM.from_pretrained(_MODEL, dtype=torch.float32).npu()
    prompt = transformers.AutoTokenizer.from_pretrained(_MODEL)(
        "The capital of France is", return_tensors="pt"
    )
    compiled = torch.compile(model, backend=torchair.get_npu_backend(), dynamic=True, fullgraph=True)
    ids = prompt.input_ids.npu()
    prefilled = model(input_ids=ids[:, :-1], use_cache=True).past_key_values

    def decode(forward):
        tokens, cache = [torch.tensor([[ids[0, -1]]]).npu()], copy.deepcopy(prefilled)
        for _ in range(_TOKENS):
            logits = forward(input_ids=tokens[-1], past_key_values=cache, use_cache=True).logits
            tokens.append(logits[:, -1].argmax(-1, keepdim=True))
        return torch.cat(tokens[1:], 1).numpy()

    return bench.speedup(_NAME, lambda: decode(compiled), {"PyTorch": lambda: decode(model)}, target=1)
