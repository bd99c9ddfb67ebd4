"""Measures Kiln beside its peers. Run with `./dev bench`."""
