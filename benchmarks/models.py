"""The real models that the benchmarks run, kept in a cache folder outside the repository.

`python -m benchmarks.models` fills the cache: `$GE_RUN_MODELS`, or `~/.cache/ge-run/models`.
"""

import importlib
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Inputs = dict[str, np.ndarray]
Size = tuple[int, ...]

OPSET = 17


def cache_folder() -> Path:
    return Path(os.environ.get("GE_RUN_MODELS") or Path.home() / ".cache" / "ge-run" / "models")


@dataclass(frozen=True)
class Model:
    name: str
    network: Callable[[list[str]], Any] | None  # makes it in PyTorch, given the names of its inputs
    make_inputs: Callable[[np.random.Generator, Size], Inputs]
    sizes: tuple[Size, Size]
    free_axes: tuple[str | None, ...]  # of every input
    published: tuple[str, str] | None = None  # the repository and file of a ready ONNX model
    tolerance: float = 1e-4  # between two runtimes, as a share of the largest output

    def inputs(self, size: Size | None = None) -> Inputs:
        """Sample inputs in feed order, the same at every call. By default they have the first of `sizes`."""
        return self.make_inputs(np.random.default_rng(0), size or self.sizes[0])

    def path(self) -> Path:
        """The ONNX file, fetched or exported on first need."""
        path = cache_folder() / f"{self.name}.onnx"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                partial = Path(scratch) / path.name
                self._fetch(partial) if self.published else self._export(partial)
                partial.replace(path)
        return path

    def torch_module(self):
        """The same model in PyTorch. It takes tensors in feed order and returns the first output."""
        return self.network(list(self.inputs())).eval().requires_grad_(False)

    def _fetch(self, path: Path) -> None:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download(*self.published), path)

    def _export(self, path: Path) -> None:
        import torch

        # Tracing would take a dim of 1 for a fixed one, so it sees the larger size.
        inputs = self.inputs(self.sizes[1])
        free = {axis: name for axis, name in enumerate(self.free_axes) if name}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.onnx.export(
                self.torch_module(),
                tuple(map(torch.from_numpy, inputs.values())),
                path,
                input_names=list(inputs),
                output_names=["logits"],
                dynamic_axes=dict.fromkeys(inputs, free),
                opset_version=OPSET,
                dynamo=False,
            )


def _pretrained(checkpoint: str, architecture: str) -> Callable[[list[str]], Any]:
    """`checkpoint` is on the Hugging Face hub, and `architecture` is the class of `transformers` for it."""

    def load(names: list[str]) -> Any:
        import torch
        import transformers

        model = getattr(transformers, architecture).from_pretrained(checkpoint)
        model.config.use_cache = False

        class FirstOutput(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.model = model

            def forward(self, *inputs):
                return self.model(**dict(zip(names, inputs, strict=True)))[0]

        return FirstOutput()

    return load


def _seeded(name: str) -> Callable[[list[str]], Any]:
    return lambda names: getattr(importlib.import_module(".networks", __package__), name)()


def _tokens(rng: np.random.Generator, size: Size) -> Inputs:
    """Token ids. Every row but the first ends in padding, so that the mask matters."""
    mask = np.ones(size, np.int64)
    mask[1:, size[1] * 3 // 4 :] = 0
    return {"input_ids": rng.integers(1000, 30000, size), "attention_mask": mask}


def _tokens_with_types(rng: np.random.Generator, size: Size) -> Inputs:
    return {**_tokens(rng, size), "token_type_ids": np.zeros(size, np.int64)}


def _images(rng: np.random.Generator, size: Size) -> Inputs:
    return {"pixel_values": rng.standard_normal(size, np.float32)}


def _tokens_to_translate(rng: np.random.Generator, size: Size) -> Inputs:
    return {**_tokens(rng, size), "decoder_input_ids": rng.integers(1000, 30000, size)}


def _speech(rng: np.random.Generator, size: Size) -> Inputs:
    """Thirty seconds of a mel spectrogram for each row of tokens."""
    features = rng.uniform(-1, 1, (size[0], 80, 3000)).astype(np.float32)
    return {"input_features": features, **{f"decoder_{name}": x for name, x in _tokens(rng, size).items()}}


def _phonemes(rng: np.random.Generator, size: Size) -> Inputs:
    """The scales are those of the noise, of the length, and of the durations' noise."""
    lengths = np.full(size[:1], size[1], np.int64)
    return {"input": rng.integers(3, 60, size), "input_lengths": lengths, "scales": np.float32([0, 1, 0])}


MODELS = {
    model.name: model
    for model in (
        Model(
            "all-MiniLM-L6-v2",
            _pretrained("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
            _tokens_with_types,
            ((1, 128), (8, 48)),
            ("batch", "sequence"),
            published=("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
        ),
        Model(
            "resnet-50",
            _pretrained("microsoft/resnet-50", "AutoModelForImageClassification"),
            _images,
            ((1, 3, 224, 224), (2, 3, 160, 192)),
            ("batch", None, "height", "width"),
        ),
        Model(
            "distilgpt2",
            _pretrained("distilbert/distilgpt2", "AutoModelForCausalLM"),
            _tokens,
            ((1, 128), (2, 24)),
            ("batch", "sequence"),
        ),
        Model(
            "vit-base",
            _pretrained("google/vit-base-patch16-224", "AutoModelForImageClassification"),
            _images,
            ((1, 3, 224, 224), (2, 3, 224, 224)),
            ("batch",),
        ),
        Model(
            "dinov2-small",
            _pretrained("facebook/dinov2-small", "AutoModel"),
            _images,
            ((1, 3, 112, 112), (2, 3, 112, 112)),
            ("batch",),
        ),
        Model(
            "whisper-tiny",
            _pretrained("openai/whisper-tiny", "WhisperForConditionalGeneration"),
            _speech,
            ((1, 16), (2, 16)),
            ("batch",),
        ),
        Model(
            "t5-small",
            _pretrained("google-t5/t5-small", "AutoModelForSeq2SeqLM"),
            _tokens_to_translate,
            ((1, 22), (2, 40)),
            ("batch", "sequence"),
        ),
        Model(
            "piper-ljspeech",
            None,
            _phonemes,
            ((1, 80), (1, 31)),
            (),
            published=("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
            tolerance=5e-4,  # each runtime is up to 1.5e-4 from the float64 result
        ),
        Model(
            "mobilenet-v2",
            _seeded("mobilenet_v2"),
            _images,
            ((1, 3, 224, 224), (2, 3, 160, 192)),
            ("batch", None, "height", "width"),
        ),
        Model(
            "unet",
            _seeded("unet"),
            _images,
            ((1, 3, 256, 256), (2, 3, 96, 128)),
            ("batch", None, "height", "width"),
        ),
        Model(
            "all-MiniLM-L6-v2-int8",
            None,
            _tokens_with_types,
            ((1, 128), (8, 48)),
            (),
            published=("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
            tolerance=0.1,  # a difference in the last place can move an activation by a whole step
        ),
    )
}

if __name__ == "__main__":
    for name in sys.argv[1:] or MODELS:
        print(MODELS[name].path(), flush=True)
