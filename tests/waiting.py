import time


def wait_until(holds, seconds=300):
    """Give the first true value of `holds()`, or fail at the deadline."""
    deadline = time.monotonic() + seconds
    while not (value := holds()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value
