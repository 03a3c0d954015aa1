"""Waste verdicts: clearance by the IAEA's levels or the user's own, and the classes of 10 CFR 61.55."""
