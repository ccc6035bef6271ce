"""The file formats that need more than a call into MNE."""
