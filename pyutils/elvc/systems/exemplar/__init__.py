"""Exemplar conversion: the dictionary, neighbour search and locally linear embedding."""
