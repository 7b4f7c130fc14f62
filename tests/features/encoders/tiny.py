"""Encoders with random weights, small enough to build in a test."""

import torch
import transformers

LAYERS = 8
POOLED = (1, 2, 3, 4, 5)  # Counted from 0.

_WAV2VEC2 = {
    "num_hidden_layers": LAYERS,
    "hidden_size": 8,
    "intermediate_size": 12,
    "num_attention_heads": 2,
    "conv_dim": (8, 8),
    "conv_kernel": (40, 16),
    "conv_stride": (20, 16),
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
    "initializer_range": 0.3,
}
_WHISPER = {
    "encoder_layers": LAYERS,
    "d_model": 8,
    "encoder_ffn_dim": 12,
    "encoder_attention_heads": 2,
    "decoder_layers": 1,
    "decoder_ffn_dim": 4,
    "decoder_attention_heads": 2,
    "init_std": 0.3,
}
_MODELS = {
    "whisper": ("WhisperForConditionalGeneration", _WHISPER),
    "wav2vec2": ("Wav2Vec2ForCTC", _WAV2VEC2),
    "hubert": ("HubertModel", _WAV2VEC2),
    "wavlm": ("WavLMModel", _WAV2VEC2),
    "resnet": (
        "ResNetForImageClassification",
        {"embedding_size": 4, "hidden_sizes": [8, 16], "depths": [1, 1]},
    ),
}


def save(kind, folder, seed=0, **settings):
    """Write the model to `folder` as transformers does, and return it."""
    name, usual = _MODELS[kind]
    model_class = getattr(transformers, name)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = model_class(model_class.config_class(**usual | settings))
    model.save_pretrained(folder)
    return model.eval().requires_grad_(False)
