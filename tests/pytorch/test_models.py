"""Whole models agree with eager PyTorch, in inference and in training."""

import copy

import pytest
import torch
import transformers as hf
from torch import nn

from .compiling import close, compiled

SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
DECODER = {**SIZES, "vocab_size": 50, "num_key_value_heads": 2}
# torchair cannot convert the calls of transformers' default way to run experts.
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "experts_implementation": "batched_mm"}


def text():
    mask = torch.tensor([[1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 0, 0]])
    return {"input_ids": torch.randint(50, (2, 6)), "attention_mask": mask}


def image():
    return {"pixel_values": torch.randn(2, 3, 32, 32)}


MODELS = {
    "Llama": (lambda: hf.LlamaForCausalLM(hf.LlamaConfig(**DECODER)), text),
    "Qwen2-MoE": (
        lambda: hf.Qwen2MoeForCausalLM(
            hf.Qwen2MoeConfig(
                **DECODER, **EXPERTS, moe_intermediate_size=16, shared_expert_intermediate_size=16
            )
        ),
        text,
    ),
    "BERT": (lambda: hf.BertModel(hf.BertConfig(**SIZES, vocab_size=50)), text),
    "T5": (
        lambda: hf.T5Model(
            hf.T5Config(vocab_size=50, d_model=32, d_kv=8, d_ff=48, num_layers=1, num_heads=4)
        ),
        lambda: {**text(), "decoder_input_ids": torch.randint(50, (2, 3))},
    ),
    "ViT": (lambda: hf.ViTModel(hf.ViTConfig(**SIZES, image_size=32, patch_size=8)), image),
    "ResNet": (
        lambda: hf.ResNetModel(hf.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])),
        image,
    ),
}


@pytest.mark.parametrize("name", MODELS)
@torch.no_grad()
def test_a_transformers_model_matches_eager(name):
    build, draw = MODELS[name]
    model, inputs = build().eval(), draw()
    expected = model(**inputs)[0]
    actual = compiled(model.npu())(**{key: x.npu() for key, x in inputs.items()})[0]
    close(actual.cpu(), expected, 1e-4)


def test_generation_with_a_growing_cache_gives_eager_tokens():
    model, prompt = MODELS["Llama"][0]().eval(), torch.randint(50, (1, 5))
    expected = model.generate(prompt, max_new_tokens=6, do_sample=False)
    model.npu().forward = compiled(model.forward, dynamic=True)
    assert model.generate(prompt.npu(), max_new_tokens=6, do_sample=False).tolist() == expected.tolist()


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.head = nn.Embedding(20, 16), nn.Linear(16, 3)
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0, batch_first=True)

    def forward(self, tokens):
        return self.head(self.layer(self.embedding(tokens)).mean(1))


def cnn():
    layers = [nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 4, 1), nn.Tanh()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 3))


TRAINED = {
    "MLP": (lambda: nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 3)), lambda: torch.randn(8, 6)),
    "CNN": (cnn, lambda: torch.randn(8, 1, 8, 8)),
    "transformer": (Transformer, lambda: torch.randint(20, (8, 5))),
}


@pytest.mark.parametrize("name", TRAINED)
def test_ten_steps_of_training_have_eager_losses(name):
    def train(model, wrap):
        optimizer, losses = torch.optim.SGD(model.parameters(), 0.1, momentum=0.5), []
        loss_of = wrap(lambda x, labels: nn.functional.cross_entropy(model(x), labels))
        for _ in range(10):
            optimizer.zero_grad()
            (loss := loss_of(x, labels)).backward()
            optimizer.step()
            losses.append(loss.item())
        return losses

    model, x, labels = TRAINED[name][0](), TRAINED[name][1](), torch.randint(3, (8,))
    expected = train(copy.deepcopy(model), lambda function: function)
    assert train(model.npu(), compiled) == pytest.approx(expected, rel=1e-4)
    assert expected[-1] < 0.9 * expected[0]
