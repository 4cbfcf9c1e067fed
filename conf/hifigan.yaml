# For steps/train_vocoder.sh: fine-tunes kNN-VC's vocoder, with its batch size, segment length and decay.

input: {model: microsoft/wavlm-large, layer: 6, normalise: false}  # any feature, `scp:` and `class:` too
generator: "release:prematch_g_02500000.pt"  # initial checkpoint; null trains from scratch
# A file with `mpd` and `msd`, or null for randomly initialised discriminators. For fine-tuning, give the path of an
# earlier state.pt, or of kNN-VC's prematched discriminators from https://github.com/bshall/knn-vc/releases/tag/v0.1.
# That file is not downloaded automatically, because no hash is known to pin it.
discriminators: null
prematch: 4           # train on the mean of this many neighbours from the speaker's other utterances; 0 is off

steps: 100000         # kNN-VC trained for 2,500,000 from scratch
batch_size: 16
segment_frames: 22
learning_rate: 5.0e-5  # kNN-VC's final rate, 2.0e-4 x 0.999 ^ 1,402 epochs; use 2.0e-4 with `generator: null`
decay_per_epoch: 0.999
channels: 512         # of a new generator
discriminator_width: 1024
held_out: 16          # utterances kept out of training, for held_out_mel in losses.tsv
save_every: 1000
seed: 1234
