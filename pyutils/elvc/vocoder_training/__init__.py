"""Training HiFi-GAN on natural speech."""
