"""Building the networks from simulated frames, and teaching them a lab's own. Needs the `train` extra."""
