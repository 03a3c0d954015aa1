"""Activities of very weak radioactive samples, from HPGe spectra and CCD frames."""
