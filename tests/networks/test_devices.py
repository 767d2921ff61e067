import pytest
import torch

from igpl_engine import IgplError
from igpl_engine.runtime import devices
from igpl_engine.runtime.devices import CPU, choose_device, usable_gpus


@pytest.fixture
def one_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    usable_gpus.cache_clear()
    yield
    usable_gpus.cache_clear()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that can run on no GPU")
def test_a_card_that_torch_sees_and_cannot_run_on_is_never_taken(one_card):
    assert choose_device("auto", gains=True) == CPU
    with pytest.raises(IgplError, match="Choose from auto, cpu"):
        choose_device("cuda")


def test_auto_takes_a_working_card_only_for_work_that_gains(one_card, monkeypatch):
    monkeypatch.setattr(devices, "_can_run", lambda name: True)
    assert choose_device("auto") == choose_device("cpu", gains=True) == CPU
    assert choose_device("auto", gains=True) == choose_device("cuda") == torch.device("cuda:0")
