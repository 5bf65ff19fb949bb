import socket

import cv2
import numpy as np
import pytest
from PIL import Image
from support.rasters import write_raster

import skyspeck

QUICK_TO_NOTICE_A_DEATH = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 2,
}


@pytest.fixture
def loopback_only(monkeypatch, tmp_path):
    """A Ray head asks cloud metadata servers where it is, and reports even that its reports are off."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    monkeypatch.setenv("RAY_USAGE_STATS_REPORT_URL", "nowhere")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    pytest.importorskip("ray")
    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)


@pytest.fixture
def two_nodes(loopback_only):
    from ray.cluster_utils import Cluster

    cluster = Cluster(shutdown_at_exit=False)
    try:
        cluster.add_node(
            node_ip_address="127.0.0.1", include_dashboard=False, _system_config=QUICK_TO_NOTICE_A_DEATH
        )
        yield cluster, cluster.add_node(node_ip_address="127.0.0.1")
    finally:
        cluster.shutdown()


def test_a_cluster_that_loses_a_worker_midway_gives_the_local_results(two_nodes, tmp_path):
    cluster, doomed = two_nodes
    (photos := tmp_path / "photos").mkdir()
    rng = np.random.default_rng(0)
    for number in range(24):
        Image.fromarray(cv2.resize(rng.integers(0, 256, (24, 32, 3), np.uint8), (320, 240))).save(
            photos / f"{number:02}.jpg"
        )
    write_raster(
        photos / "mosaic.tif", cv2.resize(rng.integers(0, 256, (130, 200, 3), np.uint8), (2000, 1300))
    )
    (photos / "broken.jpg").touch()

    def kill_midway(task, done, total):
        if (task, done) == ("detecting", 10):
            cluster.remove_node(doomed, allow_graceful=False)

    options = {"conf": 0.01, "scale": 1}
    local = skyspeck.detect(photos, out=tmp_path / "local", **options)
    spread = skyspeck.detect(
        photos, out=tmp_path / "spread", cluster=cluster.address, progress=kill_midway, **options
    )
    table = (local.folder / "detections.csv").read_text()
    assert "23.jpg" in table and "mosaic.tif" in table and not doomed.any_processes_alive()
    assert (spread.folder / "detections.csv").read_text() == table
    assert spread.failures == local.failures != []


def test_a_frame_in_memory_is_searched_on_this_machine(loopback_only):
    cluster = pytest.importorskip("skyspeck.detection.cluster")
    frame = np.random.default_rng(0).integers(0, 256, (64, 40_000, 3), np.uint8)  # two windows
    options = {"conf": 0.01, "scale": 1, "device": "cpu", "classes": "car"}
    found, local = (
        kind("aerial", **options)(frame) for kind in (cluster._ClusterDetector, skyspeck.Detector)
    )
    np.testing.assert_array_equal(found.boxes, local.boxes)
    assert not cluster.ray.is_initialized()


def test_an_address_without_a_cluster_is_refused_at_once(loopback_only, cli, tmp_path):
    Image.new("RGB", (32, 32)).save(tmp_path / "a.jpg")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "127.0.0.1"):
            status, _, stderr = cli("detect", "a.jpg", "--cluster", address)
            assert status == 2 and f"no Ray cluster at {address}" in stderr
