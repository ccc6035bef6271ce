"""From files, public datasets and the simulator to checked and split stretches of EEG."""
