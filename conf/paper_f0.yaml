# The F0 paper's sizes, meant for hours of speech. With minutes, use default.yaml, which scales them.
# docs/f0-paper.md lists the choices that the paper leaves open.

recogniser:
  en: facebook/wav2vec2-base-960h
  other: openai/whisper-small

systems:
  el: {type: el}
  el_denoised: {type: el, denoise: true}  # the paper denoises all its EL speech
  lppp: &lppp
    type: gmm
    f0_from: posteriors
    denoise: true
    global_variance: false
    spectrum: {mixtures: 64, iterations: 100, dtw_passes: 3}
    f0_mixtures: 64
    phonetic:  # the HMM-GMM sizes are those of Kaldi's TIMIT recipe, which the paper follows
      mono_gaussians: 1000
      leaves: 2500
      tri_gaussians: 15000
      tdnn_dilations: [1, 1, 1, 3, 3, 3]
      tdnn_units: 625
      tdnn_epochs: 4
      pca_dim: 100
      pca_utterances: 1000
  cvmcc:
    <<: *lppp
    f0_from: spectrum

report:
  against: cvmcc
  f0_paper: {el_denoised: EL, lppp: LPPP, cvmcc: CVMCC}
