"""Work that spans both halves or many files."""
