import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from skyspeck.core.cost import Cost
from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.cost import measure_cost
from skyspeck.nn.network import Network, Prediction
from skyspeck.nn.presets import build_network


class TwoLayers(Network):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Conv2d(3, 8, 3, padding=1), nn.Conv2d(8, 8, 2, stride=2, groups=8)

    def predict(self, pixels):
        features = self.second(self.first(pixels))
        return Prediction(features, features, ())


def test_counts_agree_with_arithmetic():
    cost = measure_cost(TwoLayers(), side=100)
    assert [(layer.name, layer.shape, layer.parameters) for layer in cost.layers] == [
        ("first", (8, 100, 100), 224),
        ("second", (8, 50, 50), 40),
    ]
    assert cost.gflops * 1e9 == pytest.approx(2 * (100**2 * 8 * 27 + 50**2 * 8 * 4))
    # At the peak: the image as bytes and as floats, both layers' outputs, and the weights.
    assert cost.memory_mb * 1e6 == pytest.approx(
        100**2 * (3 + 4 * 3 + 4 * 8) + 50**2 * 4 * 8 + 4 * 264, rel=0.01
    )
    assert Cost.from_json(cost.to_json()) == cost


@pytest.mark.parametrize("model", ["speck-n", "msf-yolo+mpsa"])
def test_operations_agree_with_torchs_counter_and_the_network_is_untouched(model):
    network = build_network(model, 3)
    cost = measure_cost(network, side=64)
    assert network.training
    with FlopCounterMode(display=False) as counter:
        network.eval()(torch.zeros(1, 64, 64, 3, dtype=torch.uint8))
    assert cost.gflops * 1e9 == pytest.approx(counter.get_total_flops())
    assert sum(layer.gflops for layer in cost.layers) == pytest.approx(cost.gflops)


@given(st.data())
def test_a_damaged_table_of_costs_is_a_clear_error(data):
    text = measure_cost(TwoLayers(), side=2).to_json()
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.sampled_from(["", "null", "[]", '"x"', "1e999", "NaN", "{"]))
    try:
        cost = Cost.from_json(text[:start] + junk + text[start + data.draw(st.integers(0, 9)) :])
    except SkyspeckError as error:
        assert "damaged" in str(error)
    else:
        assert isinstance(cost.parameters, int)
