# A vocoder small enough to train for a few minutes on a CPU: checks that the loss decreases; not a usable vocoder.
include: hifigan.yaml
input: {model: openai/whisper-tiny, layer: 2, normalise: true}
generator: null
channels: 64
discriminator_width: 128
batch_size: 4
learning_rate: 1.0e-3
steps: 200
save_every: 50
