"""The steps that turn ENSDF into the packaged decay table."""
