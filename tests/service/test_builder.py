import io
import subprocess

from igpl_engine.runtime.jobs import start_politely
from igpl_engine.service import builder


def test_it_ends_when_the_service_dies_in_the_middle_of_an_order():
    builder.send("x" * 1000, order := io.BytesIO())
    with start_politely(builder.__name__, [], {}, 0, stdin=subprocess.PIPE) as process:
        try:
            process.communicate(order.getvalue()[:500], timeout=300)
        finally:
            process.kill()
    assert process.returncode == 0
