"""python -m benchmarks [SECTION ...]"""

import argparse
import os
import platform
from importlib import import_module
from tempfile import TemporaryDirectory

import torch

from igpl_engine import IgplError
from igpl_engine.runtime.cores import thread_count
from igpl_engine.runtime.devices import choose_device

SECTIONS = (
    "lists",
    "quality",
    "ratings",
    "clicks",
    "first_films",
    "gems",
    "tastes",
    "training",
    "kernels",
    "devices",
    "scale",
    "tables",
    "commands",
    "app",
    "imdb",
    "films",
    "matching",
    "service",
)


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks", description="Time IGPL Explorer on an idle machine.")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; all by default")
    sections = parser.parse_args().sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    device = choose_device(gains=True)
    print(f"{platform.machine()}, {thread_count()} cores, torch {torch.__version__} on {device}")
    with TemporaryDirectory() as home:
        os.environ["IGPL_HOME"] = home
        for section in sections:
            try:
                import_module(f"benchmarks.{section}").main()
            except IgplError as error:
                parser.exit(2, f"{error}\n")


main()
