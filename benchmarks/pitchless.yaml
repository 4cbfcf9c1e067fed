# For a corpus from pitchless_corpus.py, which is already denoised. Smaller than the defaults, to save time.
include: default.yaml
recogniser: null
systems:
  lppp: &small {denoise: false, spectrum: {mixtures: 16, iterations: 10}, phonetic: {tdnn_units: 256}}
  cvmcc: *small
