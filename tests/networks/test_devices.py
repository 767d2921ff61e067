import pytest
import torch

import igpl_engine as igpl
from igpl_engine.runtime import devices
from igpl_engine.runtime.devices import CPU, choose_device, on_best_device, visible_gpus
from tests.builders import random_dataset

FIRST = torch.device("cuda:0")


@pytest.fixture
def touched(monkeypatch):
    """Two working cards, and the names of those on which anything was run."""
    names = []
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(devices, "_can_run", lambda name: names.append(name) or True)
    return names


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that can run on no GPU")
def test_a_card_that_torch_sees_and_cannot_run_on_is_never_taken(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert choose_device("auto", gains=True) == CPU
    with pytest.raises(igpl.IgplError, match=r"Choose from auto, cpu\."):
        choose_device("cuda")


def test_work_on_the_cpu_touches_no_card(touched):
    assert visible_gpus() == ["cuda:0", "cuda:1"]
    assert choose_device("auto") == choose_device("cpu", gains=True) == CPU
    igpl.Recommender(random_dataset(0), device="cpu").recommend("u1")
    assert not touched


def test_work_that_gains_touches_only_the_card_that_it_takes(touched):
    assert choose_device("auto", gains=True) == choose_device("cuda") == FIRST
    assert set(touched) == {"cuda:0"}


def test_a_full_card_hands_the_work_to_the_cpu_unless_it_was_asked_for(touched):
    def work(device):
        if device != CPU:
            raise torch.OutOfMemoryError
        return "done"

    assert on_best_device("auto", True, lambda device: device) == FIRST
    assert on_best_device("auto", True, work) == "done"
    with pytest.raises(igpl.IgplError, match="out of memory"):
        on_best_device("cuda", True, work)
