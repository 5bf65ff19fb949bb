"""Ultralytics and SAHI, offline, through their public interfaces. Runs in the peers' Python.

The networks are built from their yaml names, with random weights and ten classes. They do a trained network's
arithmetic. They are told to keep no box, so suppression and merging cost them nothing: they gain by it.
"""

import json
import os
import shutil
import sys
from pathlib import Path

CLASSES = 10
EXPORTS = {
    "ONNX Runtime": {"format": "onnx"},
    "OpenVINO": {"format": "openvino"},
    "OpenVINO INT8": {"format": "openvino", "quantize": 8},
}
SLICE = 640
NO_BOX = 1.0  # a threshold that no score exceeds


def peer_detector(work, name, engine, size, calibration, cores, slicing=None):
    """`size` is the network's input, as height and width. `slicing` holds SAHI's options, to use SAHI."""
    work = Path(work)
    _stay_offline(work / "settings", cores)
    import cv2
    import torch
    from ultralytics import YOLO

    model = YOLO(_model_file(work, name, engine, size, calibration), task="detect")
    detect = _whole(model, size) if slicing is None else _sliced(model, slicing)
    detect(calibration[0])
    # The first call takes threads away from both. Beside another engine, torch's would spin and slow it.
    torch.set_num_threads(cores if engine == "PyTorch" else 1)
    cv2.setNumThreads(cores)
    return detect


def _whole(model, size):
    return lambda path: len(model(path, imgsz=size, conf=NO_BOX, device="cpu", verbose=False)[0].boxes)


def _sliced(model, slicing):
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    wrapped = AutoDetectionModel.from_pretrained(
        "ultralytics", model=model, image_size=SLICE, confidence_threshold=NO_BOX, device="cpu"
    )
    options = {"slice_height": SLICE, "slice_width": SLICE, "verbose": 0, **slicing}
    return lambda path: len(get_sliced_prediction(path, wrapped, **options).object_prediction_list)


def _stay_offline(settings, cores):
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(settings))
    os.environ.update(ORT_DISABLE_TELEMETRY="1", NNCF_CI="1", OMP_NUM_THREADS=str(cores))
    sys.modules["openvino_telemetry"] = None
    import matplotlib

    (settings / "Ultralytics").mkdir(parents=True, exist_ok=True)  # it would download this font
    shutil.copy(
        Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), settings / "Ultralytics/Arial.ttf"
    )


def _model_file(work, name, engine, size, calibration):
    """Made once, and then kept in `work`."""
    from ultralytics import YOLO

    folder = work / f"{name} {engine} {size[1]}x{size[0]}".replace(" ", "_")
    record = folder / "made.txt"
    if not record.exists():
        (folder / "images").mkdir(parents=True, exist_ok=True)
        for path in calibration:
            shutil.copy(path, folder / "images")
        index = folder / "data.yaml"
        index.write_text(json.dumps({"path": str(folder), "train": "images", "val": "images", "nc": CLASSES}))
        made = _write_weights(folder / f"{name}.pt", calibration)
        if engine != "PyTorch":
            data = {"data": str(index)} if "INT8" in engine else {}
            made = YOLO(made).export(imgsz=size, **EXPORTS[engine], **data)
        record.write_text(str(made))
    return record.read_text()


def _write_weights(path, calibration):
    """BatchNorm is fitted to real images: else the signal fades into denormal numbers, which are slow."""
    import cv2
    import numpy as np
    import torch
    from ultralytics.nn.tasks import DetectionModel

    torch.manual_seed(0)
    network = DetectionModel(f"{path.stem}.yaml", nc=CLASSES, verbose=False)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.constant_(layer.weight, 0.5)
    images = np.stack([cv2.resize(cv2.imread(image), (320, 320)) for image in calibration])
    with torch.no_grad():
        network.train()(torch.from_numpy(images).permute(0, 3, 1, 2) / 255)
    torch.save({"model": network.eval(), "train_args": {}}, path)
    return path
