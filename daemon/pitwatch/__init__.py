"""Pitwatch reads CR-39 proton detectors while they are being photographed."""
