# Runs on any CPU. Downloads Whisper-small (1 GB) and, for English, wav2vec2-base-960h (0.4 GB).
# docs/config.md explains every key.

split: main  # or dev, or cv4 for four-fold cross-validation

features:
  content: {model: openai/whisper-small, layer: 9}
  acoustic: {model: openai/whisper-small, layer: 6}
  tuned_low: {model: openai/whisper-small, layer: 6}  # these two are for `best`, and share one encoder
  tuned_high: {model: openai/whisper-small, layer: 9}

vocoder: {type: world}

recogniser:  # speech recognition model for the character error rate, by --lang
  en: facebook/wav2vec2-base-960h
  other: openai/whisper-small

systems:
  el: {type: el}
  nl: {type: nl}
  resynthesis: {type: resynthesis}
  baseline: {type: lle, match: acoustic, weight: acoustic, k: 512, reg: 1.0e-3, rows: step}
  knn: {type: knn, match: content, k: 8, rows: step}
  lle:
    type: lle
    match: content    # aligns the pairs and finds the neighbours
    weight: acoustic  # the weights reconstruct this feature
    k: 512            # neighbours
    reg: 1.0e-3       # times its trace, added to the diagonal of each local Gram matrix
    rows: step        # a dictionary row per alignment step; `frame` gives one per electrolaryngeal (EL) frame
  best:  # the encoder is fine-tuned to the speaker's EL speech; the recommended system
    type: adapted
    layers: [tuned_low, tuned_high]
    adapt: {epochs: 10, max_steps: 600}  # a step is one pair
  # The F0 paper's systems, with sizes scaled to the data. lppp needs transcripts.
  el_denoised: {type: el, denoise: true}  # its EL row
  lppp: {type: gmm, f0_from: posteriors, spectrum: {iterations: 20}}
  cvmcc: {type: gmm, f0_from: spectrum, spectrum: {iterations: 20}}

by_request: [el_denoised, lppp, cvmcc]  # these run only when --systems names them

report:
  against: baseline  # paired intervals compare each system with this one
  lle_paper: {lle: Whisper, baseline: Baseline, el: EL speech, nl: NL speech}  # the nearest published rows
  f0_paper: {el: EL, el_denoised: EL, lppp: LPPP, cvmcc: CVMCC}
