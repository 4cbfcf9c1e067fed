"""The recipe layer: corpus, config, archives, records and jobs. It does no signal processing."""
