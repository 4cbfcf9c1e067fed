"""Running jobs through Kaldi's `$cmd` interface."""
