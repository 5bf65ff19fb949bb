"""Running an ONNX graph with ONNX Runtime, on the processor or through one of its providers."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as status

from skyspeck.runtime.contract import OUTPUTS, UnusableModel, checked_card
from skyspeck.runtime.cores import usable_cores
from skyspeck.runtime.devices import PROVIDERS, Provider

CPU: Provider = ("CPUExecutionProvider", {})
ERRORS_ONLY = 3
BAD_GRAPH = (
    status.Fail,
    status.InvalidArgument,
    status.InvalidGraph,
    status.InvalidProtobuf,
    status.NoModel,
    status.NotImplemented,
    status.RuntimeException,
)


def session_options(threads: int | None = None) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.log_severity_level = ERRORS_ONLY
    # Idle workers would otherwise spin on the cores that decode the next image.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def start_session(
    graph: Path | bytes, providers: Sequence[Provider] = (), threads: int | None = None
) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    if not providers:
        return onnxruntime.InferenceSession(graph, session_options(threads), providers=[CPU])
    with redirect_stdout(sys.stderr):  # where it prints why a provider failed
        if PROVIDERS["cuda"][0] in dict(providers):
            onnxruntime.preload_dlls()  # CUDA and cuDNN as pip installs them are on no search path
        return onnxruntime.InferenceSession(graph, session_options(threads), providers=[*providers, CPU])


class OnnxRunner:
    def __init__(
        self, graph: Path | bytes, providers: Sequence[Provider] = (), threads: int | None = None
    ) -> None:
        try:
            self.session = start_session(graph, providers, threads)
        except BAD_GRAPH as error:
            raise UnusableModel(
                "is not a model that ONNX Runtime can read: is it damaged or cut short?"
            ) from error
        inputs, outputs = self.session.get_inputs(), self.session.get_outputs()
        self.metadata = self.session.get_modelmeta().custom_metadata_map
        self.card = checked_card(
            self.metadata,
            [port.name for port in inputs],
            [port.name for port in outputs],
        )
        height, width = inputs[0].shape[1:3]
        self.size = (width, height) if isinstance(width, int) else None
        self.provider = self.session.get_providers()[0]

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        boxes, scores = self.session.run(OUTPUTS, {"images": images})
        return boxes, scores
