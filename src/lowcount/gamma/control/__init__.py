"""The daily check of a detector: a source or a blank, against control charts of the earlier ones."""
