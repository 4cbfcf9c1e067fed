"""HiFi-GAN in the layout and file format of kNN-VC."""
