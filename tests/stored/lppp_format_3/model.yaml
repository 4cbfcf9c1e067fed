format: 3
system:
  type: gmm
  f0_from: posteriors
  denoise: true
  global_variance: true
  spectrum:
    mixtures: 2
    iterations: 3
    dtw_passes: 3
    seed: 0
  f0_mixtures: 2
  phonetic:
    mono_gaussians: auto
    leaves: auto
    tri_gaussians: auto
    tdnn_dilations:
    - 1
    - 2
    tdnn_units: 8
    tdnn_epochs: 60
    pca_dim: 4
    pca_utterances: 1000
pretrained: {}
