"""The compiled arithmetic of the networks' layers."""
