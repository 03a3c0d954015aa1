"""Errors, units, set-up files, storage and parallel work."""
