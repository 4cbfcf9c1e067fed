format: 1
system:
  type: exemplar
  denoise: false
  match:
    model: class:d7fc7684/bands.py:Bands
    layer: 1
    normalise: true
    window: utterance
  weight:
    model: class:d7fc7684/bands.py:Bands
    layer: 2
    normalise: true
    window: utterance
  vocoder:
    type: world
    model: null
    features:
      model: world
      layer: last
      normalise: true
      window: utterance
  k: 8
  reg: 0.001
  rows: frame
pretrained:
  class:d7fc7684/bands.py:Bands:
    sha256: d7fc7684e09092a06cf79139e0b1e0786a9e81fdd777747df4d64a338052b42a
    revision: null
    published: false
