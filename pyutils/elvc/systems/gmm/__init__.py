"""Conversion by joint-density Gaussian mixtures: the spectrum, excitation and F0 of the F0 paper."""
