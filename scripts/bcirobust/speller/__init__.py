"""P300 and SSVEP spellers under attack (Zhang et al. 2020)."""
