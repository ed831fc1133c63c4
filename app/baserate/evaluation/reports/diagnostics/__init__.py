"""Diagnoses whether an entrant lacks information, or has it but is miscalibrated."""
