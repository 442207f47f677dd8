"""Building the networks from simulated frames. Needs the `train` extra."""
