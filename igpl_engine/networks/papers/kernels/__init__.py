"""The arithmetic of IGPL and IGMC, compiled for the CPU."""
