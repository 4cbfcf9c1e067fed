"""From EL speech and its transcripts to phonetic posteriors: lexicon, HMM-GMMs and the TDNN."""
