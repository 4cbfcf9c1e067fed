format: 3
system:
  type: adapted
  layers:
  - model: class:d7fc7684/bands.py:Bands
    layer: 1
    normalise: true
    window: utterance
  adapt:
    epochs: 6
    max_steps: 600
    rank: 128
    learning_rate: 0.001
    tempo: auto
    buzz:
    - subtracted
    - cancelled
    seed: 0
    threads: 1
  el_share: 0.5
  dim: 512
  k: 16
  reg: 0.002
  vocoder:
    type: world
    model: null
    features:
      model: world
      layer: last
      normalise: true
      window: utterance
pretrained:
  class:d7fc7684/bands.py:Bands:
    sha256: d7fc7684e09092a06cf79139e0b1e0786a9e81fdd777747df4d64a338052b42a
    revision: null
    published: false
