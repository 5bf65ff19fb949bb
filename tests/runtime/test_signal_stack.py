import subprocess
import sys

import pytest

TWO_MODELS_THEN_CTRL_C = """
import gc, signal, numpy, skyspeck
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start out ignoring it
first, second = (skyspeck.Detector(device="openvino", scale=1) for _ in range(2))
for detector in (first, second):
    detector(numpy.zeros((64, 64, 3), numpy.uint8))
del detector, first
gc.collect()
del second
gc.collect()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_still_works_after_openvino_models_are_released():
    pytest.importorskip("skyspeck.runtime.openvino_runner").import_openvino()
    run = subprocess.run([sys.executable, "-c", TWO_MODELS_THEN_CTRL_C], capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "interrupted\n")
