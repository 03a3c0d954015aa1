"""From standards and their certificates to a calibration."""
