import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch
from support.squares import write_untrained
from support.tiny import CARD, tiny_graph, tiny_network

from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.export.agreement import made_up_images
from skyspeck.nn.export.graph import save_onnx, with_fixed_size
from skyspeck.nn.runner import TorchRunner
from skyspeck.runtime import cores, devices, models, openvino_runner
from skyspeck.runtime.devices import Device
from skyspeck.runtime.models import open_model
from skyspeck.runtime.runner import fixed_size

engines = pytest.mark.parametrize("device", ["cpu", "openvino"])


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "mödel 蓝" / "model.onnx"
    save_onnx(tiny_graph(), path)
    return path


def images(count=1, height=64, width=96):
    return np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8)


def assert_same(outputs, expected):
    for output, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(output, wanted, rtol=1e-3, atol=1e-2)


def refusal(model, device="auto"):
    with pytest.raises(SkyspeckError) as caught:
        open_model(model, device)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@engines
def test_an_engine_gives_torchs_results_at_any_shape_from_any_thread(model, device, monkeypatch):
    monkeypatch.setattr(openvino_runner, "FIRST_SHAPES", 1)
    runner, original = open_model(model.parent, device), TorchRunner(tiny_network(), CARD)
    assert (runner.card, fixed_size(runner)) == (CARD, None)
    frozen = images()
    frozen.flags.writeable = False
    batches = [frozen, 255 - frozen, images(2, 32, 32), images(1, 128, 32), images()[:, :, ::-1]]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(runner, batches))
    for batch, outputs in zip(batches, results, strict=True):
        assert_same(outputs, original(batch.copy()))


def test_openvino_does_not_compile_for_every_passing_shape(model, monkeypatch):
    monkeypatch.setattr(openvino_runner, "FIRST_SHAPES", 2)
    compiled, compile = [], openvino_runner.OpenVinoRunner.compile
    monkeypatch.setattr(
        openvino_runner.OpenVinoRunner,
        "compile",
        lambda self, shape: compiled.append(shape[2]) or compile(self, shape),
    )
    runner = open_model(model, "openvino")
    for width in (32, 64, 96, 128, 32, 96, 96, 96):
        runner(images(width=width))
    assert compiled == [32, 64]


@engines
def test_a_fixed_size_is_reported(tmp_path, device):
    save_onnx(with_fixed_size(tiny_graph(), 96, 64), tmp_path / "fixed.onnx")
    assert fixed_size(open_model(tmp_path / "fixed.onnx", device)) == (96, 64)


def test_trainable_weights_run_on_torch(tmp_path):
    runner = open_model(write_untrained(tmp_path / "model.safetensors"), "cpu")
    assert runner(images())[1].shape[2] == len(runner.card.classes) == 2


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["best.pt", "model.onnx", "model.safetensors", "model.xml", "weights"])
@pytest.mark.parametrize("write", [torch.save, lambda trap, path: path.write_bytes(pickle.dumps(trap))])
def test_a_pickle_is_refused_and_never_loaded(tmp_path, name, write):
    write(Trap(tmp_path / "loaded"), tmp_path / name)
    assert "pickle" in refusal(tmp_path / name).replace(str(tmp_path), "")
    assert not (tmp_path / "loaded").exists()


@engines
@pytest.mark.parametrize("keep", [0, 1, 100, 5000])
def test_a_cut_file_is_named(model, device, keep, capfd):
    model.write_bytes(model.read_bytes()[:keep])
    assert refusal(model, device).startswith(f"{model} is not a")
    assert not capfd.readouterr().err


@engines
@pytest.mark.parametrize(("metadata", "cause"), [({}, "no card"), ({"skyspeck": "{"}, "card is damaged")])
def test_a_graph_needs_its_card(model, device, metadata, cause):
    graph = onnx.load(model)
    onnx.helper.set_model_props(graph, metadata)
    onnx.save(graph, model)
    assert cause in refusal(model, device)


@pytest.mark.parametrize("name", ["notes.txt", "layout.xml", "layers.param", "text.onnx"])
def test_other_files_are_named(tmp_path, name):
    (tmp_path / name).write_text("<annotation/>")
    assert refusal(tmp_path / name).startswith(str(tmp_path / name))


def test_missing_models_and_devices_are_explained(model, tmp_path):
    assert "aerial or thermal" in refusal("areial")
    assert "folder without" in refusal(tmp_path)
    assert "choose from" in refusal(model, "gpu")
    assert "not on mps" in refusal(model, "mps")
    assert "no such cuda" in refusal(write_untrained(tmp_path / "m.safetensors"), "cuda:99")


@pytest.mark.parametrize(
    ("system", "machine", "providers", "driver", "with_openvino", "fastest"),
    [
        ("Linux", "x86_64", [], False, False, "cpu"),
        ("Linux", "x86_64", [], True, True, "openvino"),
        ("Windows", "AMD64", ["cuda", "tensorrt"], True, True, "cuda"),
        ("Linux", "x86_64", ["cuda"], False, True, "openvino"),
        ("Linux", "aarch64", [], False, True, "cpu"),
        ("Darwin", "arm64", ["coreml"], False, True, "coreml"),
    ],
)
def test_auto_takes_the_fastest_way_present(
    monkeypatch, system, machine, providers, driver, with_openvino, fastest
):
    monkeypatch.setattr(devices.platform, "system", lambda: system)
    monkeypatch.setattr(devices.platform, "machine", lambda: machine)
    monkeypatch.setattr(devices, "has_provider", providers.__contains__)
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: driver)
    monkeypatch.setattr(devices, "find_spec", lambda name: with_openvino)
    assert devices.fastest_for_onnx(int8=False) == fastest
    assert devices.fastest_for_onnx(int8=True) == ("cpu" if fastest == "coreml" else fastest)


def test_a_gpu_that_only_torch_reaches_gets_a_runs_trainable_weights(model, monkeypatch):
    weights = write_untrained(model.with_suffix(".safetensors"))
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(devices, "has_provider", lambda kind: False)
    monkeypatch.setattr(models, "_torch_has", lambda kind: True)
    monkeypatch.setitem(models._OPENERS, "torch", lambda path, *_: path)
    assert open_model(model.parent) == weights
    assert open_model(model).card == CARD


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_gpu_is_not_silently_swapped_for_the_processor(model, monkeypatch, caplog, capsys):
    monkeypatch.setattr(devices, "has_provider", lambda kind: False)
    assert "onnxruntime-gpu" in refusal(model, "tensorrt")
    monkeypatch.setattr(devices, "has_provider", lambda kind: True)
    assert [options["device_id"] for _, options in devices.providers_for(Device.parse("tensorrt:1"))] == [
        "1",
        "1",
    ]
    assert "could not start" in refusal(model, "cuda:99")
    monkeypatch.setattr(devices, "has_nvidia_driver", lambda: True)
    if open_model(model).provider == "CPUExecutionProvider":
        assert "runs on the processor" in caplog.text
    assert not capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="affinity is Linux's")
@pytest.mark.parametrize(
    ("quota", "expected"), [("max 100000", 6), ("250000 100000", 3), ("900000 100000", 6)]
)
def test_cores_follow_affinity_and_a_containers_quota(tmp_path, monkeypatch, quota, expected):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr(cores, "CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(cores.os, "process_cpu_count", lambda: 6)
    assert cores.usable_cores() == expected


def test_openvino_loads_neither_its_telemetry_nor_torch(model):
    script = (
        "import sys; from skyspeck.runtime.models import open_model; open_model(sys.argv[1], 'openvino');"
        "print([name for name in sys.modules if 'telemetry' in name or name == 'torch'])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, model], text=True).strip() == "[]"


def test_the_bundled_model_scores_alike_on_both_engines_at_every_shape(monkeypatch):
    monkeypatch.setattr(openvino_runner, "FIRST_SHAPES", 1)
    runners = [open_model("aerial", device) for device in ("cpu", "openvino")]
    for image in made_up_images():
        (boxes, scores), (other_boxes, other_scores) = (runner(image[None]) for runner in runners)
        assert abs(np.log(other_scores / scores).mean()) < 0.05
        assert abs(other_boxes - boxes).mean() < 1.5  # pixels: empty cells have loose boxes
