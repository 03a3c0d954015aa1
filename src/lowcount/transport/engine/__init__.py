"""The compiled Monte Carlo engine, which both detectors share. Lengths are in mm and energies in keV."""
