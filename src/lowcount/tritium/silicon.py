"""Constants of cold silicon, and the energies that matter to the analysis."""

PAIR_ENERGY_EV = 3.75  # at 123 K, arXiv:2004.11499
FANO_FACTOR = 0.119  # the same source
BOLTZMANN_V_PER_K = 8.617333e-5
FE55_KEV = 5.895  # Mn K-alpha
FE55_ATTENUATION_UM = 28.0
MAX_CANDIDATE_KEV = 20.0  # arXiv:2508.00532, section III-D
KEV_PER_ELECTRON = PAIR_ENERGY_EV / 1000
