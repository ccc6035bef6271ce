"""What all decoders share, and the adapters for scikit-learn estimators and torch modules."""
