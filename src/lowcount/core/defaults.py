"""The defaults that commands share with their Python functions. `--help` reads them, so nothing is imported here."""

ALPHA = BETA = 0.05
COVERAGE_FACTOR = 1.959964

# Simulated spectra
GAMMA_EVENTS = 2_000_000
START = "2000-01-01T12:00"
CHANNELS = 8192
TOP_KEV = 3000.0
FWHM_1332_KEV = 1.95

# The tritium paper's sensor and laboratory
SOURCE = "ice"
FIELD = "isotropic"
AREA_CM2 = 15.84
BACKGROUND_PER_CM2_H = 15.15  # 240 an hour below 20 keV on that area: arXiv:2508.00532, section IV-A
NOISE_E = 3.5
AMPLIFIERS, ROWS, COLUMNS = 4, 550, 3200
EXPOSURE_S = 1080.0
HOURS = 24.0
HYDROGEN_UG_M3 = 38.7
TRITIUM_EVENTS = 1_000_000

# Training and comparing classifiers
TRAINED_CLASSIFIER = "cnn"
PRESET = "fast"
TRAINING_CLUSTERS = 1_000_000
COMPARED_CLUSTERS = 100_000
REPEATS = 4

# The design search: the least and the most of each quantity
THICKNESS_UM = (100, 725)
BIAS_V = (1, 150)
PIXEL_UM = (7.5, 30)
DESIGN_NOISE_E = (0.2, 3.5)
DEAD_LAYER_NM = (10, 50)
DESIGN_EVENTS = 200_000
