"""The public datasets: their downloads and their readers."""
