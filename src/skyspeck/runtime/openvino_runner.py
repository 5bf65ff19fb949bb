"""Running an ONNX or OpenVINO file with OpenVINO, on the processor."""

import importlib
import sys
import threading
from functools import cached_property, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from skyspeck.core.card import CARD_KEY
from skyspeck.core.cost import COST_KEY
from skyspeck.runtime.contract import UnusableModel, checked_card
from skyspeck.runtime.cores import usable_cores
from skyspeck.runtime.runner import Runner
from skyspeck.runtime.signal_stack import signal_stack_kept

METADATA = "framework"  # where OpenVINO keeps the metadata of an ONNX file

# Each shape is compiled apart: left free, OpenVINO 2026.5 is slower, and gets an INT8 graph's outputs wrong.
# Compiling takes as long as a dozen images and saves a few percent on each, so past the first few shapes an
# ONNX file runs on ONNX Runtime. A shape never changes its engine: the two round differently.
FIRST_SHAPES = 5
KEPT_SHAPES = 12  # of an OpenVINO file, which nothing else can run


def import_openvino() -> ModuleType:
    """OpenVINO without its model converter, which reports usage as soon as it is imported."""
    converter = "openvino.tools.ovc"
    if "openvino" not in sys.modules:
        sys.modules[converter] = None  # type: ignore[assignment]
        try:
            importlib.import_module("openvino")
        finally:
            del sys.modules[converter]
    return sys.modules["openvino"]


class OpenVinoRunner:
    def __init__(self, path: Path, threads: int | None = None) -> None:
        self._path, self._threads, self._is_onnx = path.absolute(), threads, path.suffix.lower() == ".onnx"
        openvino = import_openvino()
        self.core = openvino.Core()
        # Left to itself, OpenVINO would offer a damaged file to its readers of every other framework.
        self._readers = openvino.frontend.FrontEndManager()
        reader = self._readers.load_by_framework("onnx" if self._is_onnx else "ir")
        try:
            self.model = reader.convert(reader.load(str(path)))
        except Exception as error:  # its readers' errors share no narrower type
            raise UnusableModel(
                "is not a model that OpenVINO can read: is it damaged or cut short?"
            ) from error
        model = self.model
        keys = (key for key in (CARD_KEY, COST_KEY) if model.has_rt_info([METADATA, key]))
        self.metadata = {key: model.get_rt_info([METADATA, key]).astype(str) for key in keys}
        self.card = checked_card(
            self.metadata,
            *(
                [min(port.names, key=len, default="") for port in ports]
                for ports in (model.inputs, model.outputs)
            ),
        )
        shape = model.input().partial_shape
        self.size = (shape[2].get_length(), shape[1].get_length()) if shape.is_static else None
        self.settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads or usable_cores(),
            "INFERENCE_PRECISION_HINT": "f32",  # 16 bits, the default on some chips, move boxes by pixels
            "ENABLE_CPU_PINNING": False,  # processes that share a machine would all pin to its first cores
        }
        self._first_shapes: set[tuple[int, ...]] = set()
        self._request = lru_cache(KEPT_SHAPES)(self.compile)
        self._lock = threading.Lock()

    def compile(self, shape: tuple[int, ...]) -> Any:
        model = self.model.clone()
        model.reshape(list(shape))
        return self.core.compile_model(model, "CPU", self.settings).create_infer_request()

    @cached_property
    def _stand_in(self) -> Runner:
        from skyspeck.runtime.onnx_runner import OnnxRunner

        return OnnxRunner(self._path, threads=self._threads)

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with self._lock, signal_stack_kept():
            if len(self._first_shapes) < FIRST_SHAPES:
                self._first_shapes.add(images.shape)
            if self._is_onnx and images.shape not in self._first_shapes:
                return self._stand_in(images)
            shared = np.require(images, requirements=["C", "W"])
            boxes, scores = self._request(images.shape).infer([shared], share_inputs=True).to_tuple()
        return boxes, scores
