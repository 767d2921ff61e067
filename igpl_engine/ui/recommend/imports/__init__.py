"""The parts of the Import tab."""
