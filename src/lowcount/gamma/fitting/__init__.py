"""Fitting a spectrum: peak shapes, the energy scale, the model, and the search for nuclides."""
