"""Time and memory through each interface, beside the peers. Needs the test and train extras."""
