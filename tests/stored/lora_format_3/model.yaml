format: 3
system:
  type: adapted
  layers:
  - model: 4d4d1f44/whisper
    layer: 1
    normalise: true
    window: utterance
  - model: 4d4d1f44/whisper
    layer: 2
    normalise: true
    window: utterance
  adapt:
    epochs: 6
    max_steps: 600
    rank: 4
    learning_rate: 0.01
    tempo: auto
    buzz:
    - subtracted
    - cancelled
    seed: 0
    threads: 1
  el_share: 0.5
  dim: 24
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
  4d4d1f44/whisper:
    sha256: 4d4d1f444567e4fad3e6eeb359c772747ce0c38c1fc6d6bb7f804efdc0e36dad
    revision: null
    published: false
