from .files import is_spectrum_file, read, read_blank, read_records, write

__all__ = ["is_spectrum_file", "read", "read_blank", "read_records", "write"]
