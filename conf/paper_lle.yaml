# The locally linear embedding (LLE) paper's set-up. It needs a GPU (--ngpu 1) and downloads about 12 GB.
# docs/lle-paper.md lists the choices that the paper leaves open; docs/config.md, other sources for each model.

features:
  # The vocoder was trained on this tensor: the raw waveform, and no final layer norm.
  wavlm6: {model: microsoft/wavlm-large, layer: 6, normalise: false}
  wavlm: {model: microsoft/wavlm-large}
  hubert: {model: facebook/hubert-large-ll60k}
  chinese_hubert: {model: TencentGameMate/chinese-hubert-large}
  contentvec: {model: lengyue233/content-vec-best, normalise: false}
  whisper: {model: openai/whisper-large-v3, window: full}
  wavlm14: {model: microsoft/wavlm-large, layer: 14, normalise: false}

# kNN-VC's English vocoder. The paper's (not public) also covered Mandarin; steps/train_vocoder.sh trains one.
vocoder: {type: hifigan, model: "release:prematch_g_02500000.pt", features: wavlm6}

recogniser: openai/whisper-large-v3

metrics:
  speechbertscore: wavlm14
  mosa: {model: "release:ckpt_mosa_net_plus", whisper: openai/whisper-large-v3}

systems:  # k = 512, reg = 1e-3 and a row per EL frame are the defaults
  el: {type: el}
  nl: {type: nl}
  resynthesis: {type: resynthesis}
  baseline: {type: lle, match: wavlm6, weight: wavlm6}
  lle: {type: lle, match: chinese_hubert, weight: wavlm6}  # the paper's best
  lle_wavlm: {type: lle, match: wavlm, weight: wavlm6}
  lle_hubert: {type: lle, match: hubert, weight: wavlm6}
  lle_contentvec: {type: lle, match: contentvec, weight: wavlm6}
  lle_whisper: {type: lle, match: whisper, weight: wavlm6}

report:
  against: baseline
  lle_paper:  # our system: the paper's row
    lle_wavlm: WavLM
    lle_hubert: HuBERT
    lle: Chinese-HuBERT
    lle_contentvec: ContentVec
    lle_whisper: Whisper
    baseline: Baseline
    el: EL speech
    nl: NL speech
