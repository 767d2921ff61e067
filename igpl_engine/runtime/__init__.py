"""What any part needs of the machine: paths, whole writes, jobs, threads, devices and numba."""
