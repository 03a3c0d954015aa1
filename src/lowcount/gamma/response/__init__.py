"""What a detector records of each nuclide: efficiencies, coincidence summing and the continuum."""
