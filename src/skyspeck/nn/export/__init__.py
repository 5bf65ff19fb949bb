"""From a network to the files that engines run."""

from skyspeck.nn.export.best import export_best as export_best
from skyspeck.nn.export.graph import export_onnx as export_onnx
