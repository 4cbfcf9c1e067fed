# Ablation of `best`, one component at a time, on development sentences. Whisper-base and five epochs reduce run time.
include: default.yaml
split: dev
features:
  content: {model: openai/whisper-base, layer: 5}
  acoustic: {model: openai/whisper-base, layer: 3}
systems:
  el: null
  nl: null
  resynthesis: null
  baseline: null
  knn: null
  best: &best
    type: adapted
    layers: [acoustic, content]
    reg: 1.0e-3
    adapt: &adapt {epochs: 5, threads: 1}
  no_adaptation: {<<: *best, adapt: {<<: *adapt, epochs: 0}}
  buzz_kept: {<<: *best, adapt: {<<: *adapt, buzz: [kept]}}
  no_cancelling: {<<: *best, adapt: {<<: *adapt, buzz: [subtracted]}}
  el_pace: {<<: *best, adapt: {<<: *adapt, tempo: 1}}
  natural_keys: {<<: *best, el_share: 0}
  one_layer: {<<: *best, layers: [content]}
report: {against: best}
