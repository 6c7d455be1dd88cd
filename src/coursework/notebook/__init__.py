"""A master, its cells as statements, and the graph of which statements depend on which."""
