"""The compiled arithmetic that all the networks share."""
