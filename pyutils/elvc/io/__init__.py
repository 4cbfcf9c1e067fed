"""File formats: text, tables, pages, archives and tensors, all written atomically."""
