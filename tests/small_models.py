"""Small random models of the same classes and file formats as the paper's."""

import json
import re
import shutil

import torch
import transformers

from elvc.metrics.mosa_net import MosaNet
from elvc.vocoders.hifigan.generator import Generator, export_state

DIM = 32
WAVLM_CFG = {
    "extractor_mode": "layer_norm",
    "encoder_layers": 14,
    "encoder_embed_dim": DIM,
    "encoder_ffn_embed_dim": 48,
    "encoder_attention_heads": 2,
    "layer_norm_first": True,
    "conv_feature_layers": "[(16,10,5)] + [(16,3,2)] * 4 + [(16,2,2)] * 2",
    "conv_bias": False,
    "normalize": True,
    "conv_pos": 16,
    "conv_pos_groups": 2,
    "relative_position_embedding": True,
    "num_buckets": 320,
    "max_distance": 800,
    "gru_rel_pos": True,
}


def save_wav2vec2_model(directory, kind="WavLM", large=True, depth=14, seed=0):
    """Save and return a model. `large` selects the pre-norm, layer-norm architecture, else ContentVec's."""
    torch.manual_seed(seed)
    config = getattr(transformers, f"{kind}Config")(
        hidden_size=DIM,
        num_hidden_layers=depth,
        num_attention_heads=2,
        intermediate_size=48,
        conv_dim=[16] * 7,
        num_conv_pos_embeddings=16,
        num_conv_pos_embedding_groups=2,
        feat_extract_norm="layer" if large else "group",
        do_stable_layer_norm=large,
        initializer_range=0.2,
    )
    model = getattr(transformers, f"{kind}Model")(config).eval()
    model.save_pretrained(directory)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=large).save_pretrained(directory)
    return model


def save_ctc_model(directory):
    """Save a wav2vec2 ASR model with a vocabulary of letters."""
    config = save_wav2vec2_model(directory, "Wav2Vec2", depth=2).config
    model = transformers.Wav2Vec2ForCTC(config)
    model.wav2vec2.feature_projection.projection.weight.data *= 50  # so that the symbols follow the audio
    model.save_pretrained(directory)
    symbols = ["<pad>", "<s>", "</s>", "<unk>", "|", *"'ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    (directory / "vocab.json").write_text(json.dumps({symbol: index for index, symbol in enumerate(symbols)}))
    transformers.Wav2Vec2CTCTokenizer(str(directory / "vocab.json")).save_pretrained(directory)


def save_original_wavlm(path):
    """Save a checkpoint with s3prl's copy of Microsoft's WavLM class."""
    from s3prl.upstream.wavlm.WavLM import WavLM, WavLMConfig

    torch.manual_seed(0)
    torch.save({"cfg": WAVLM_CFG, "model": WavLM(WavLMConfig(WAVLM_CFG)).state_dict()}, path)
    return path


def save_whisper(directory, real, stops_early=True):
    """Save a Whisper with 128 mel bins in float16, like large-v3, and the tokenizer from `real`."""
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 4 * DIM}
    sizes = {f"{half}_{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.WhisperConfig.from_pretrained(real, d_model=DIM, num_mel_bins=128, **sizes)
    if not stops_early:
        config.init_std = 0.3  # large enough for the tokens to depend on the audio and on each other
    model = transformers.WhisperForConditionalGeneration(config)
    if stops_early:  # after one token; a random model never emits the end-of-text token
        model.model.decoder.layer_norm.bias.data.fill_(1)
        model.proj_out.weight.data[config.eos_token_id] = 1
    model.half().save_pretrained(directory)
    for path in real.iterdir():
        if path.name not in ("config.json", "model.safetensors"):
            shutil.copyfile(path, directory / path.name)
    transformers.WhisperFeatureExtractor(feature_size=128).save_pretrained(directory)


def save_openai_whisper(path, directory):
    """Save the weights of a transformers Whisper in openai-whisper's format."""
    model = transformers.WhisperModel.from_pretrained(directory, dtype=torch.float32)
    renames = {
        "layers": "blocks",
        "self_attn_layer_norm": "attn_ln",
        "encoder_attn_layer_norm": "cross_attn_ln",
        "self_attn": "attn",
        "encoder_attn": "cross_attn",
        "q_proj": "query",
        "k_proj": "key",
        "v_proj": "value",
        "out_proj": "out",
        "fc1": "mlp.0",
        "fc2": "mlp.2",
        "final_layer_norm": "mlp_ln",
        "embed_positions.weight": "positional_embedding",
        "embed_tokens": "token_embedding",
        "encoder.layer_norm": "encoder.ln_post",
        "decoder.layer_norm": "decoder.ln",
    }
    state = {re.sub("|".join(renames), lambda old: renames[old[0]], key): x for key, x in model.state_dict().items()}
    config = model.config
    dims = {"n_mels": config.num_mel_bins, "n_vocab": config.vocab_size, "n_audio_ctx": 1500, "n_text_ctx": 448}
    for half in ("audio", "text"):
        dims |= {f"n_{half}_state": config.d_model, f"n_{half}_head": config.encoder_attention_heads}
        dims |= {f"n_{half}_layer": config.encoder_layers}
    torch.save({"dims": dims, "model_state_dict": state}, path)
    return path


def save_hifigan(path, dim=DIM, humming_steps=0):
    """Save a generator. Random weights give no F0, so `humming_steps` first trains it on a 200 Hz tone."""
    torch.manual_seed(0)
    generator = Generator(dim, channels=32)
    optimiser = torch.optim.Adam(generator.parameters(), 0.01)
    hum = sum(torch.cos(2 * torch.pi * harmonic * torch.arange(8 * 320) / 80) for harmonic in range(1, 6)) / 8
    for _ in range(humming_steps):
        optimiser.zero_grad()
        (generator(3 * torch.randn(2, 8, dim)) - hum).square().mean().backward()
        optimiser.step()
    torch.save({"generator": export_state(generator)}, path)
    return path


def save_mosa_net(path):
    torch.manual_seed(0)
    torch.save(MosaNet(DIM).state_dict(), path)
    return path


class RunsCode:
    """Unpickling this creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")
