"""Finding a model's file by the name that a user gives."""

from pathlib import Path

from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import local_path

WEIGHTS = Path(__file__).parent / "weights"  # NAME.onnx to run, NAME.safetensors to train further
BUNDLED = ("aerial", "thermal")

SUFFIXES = {"onnx": ".onnx", "openvino": ".xml", "ncnn": ".param", "torch": ".safetensors"}
PICKLE_SUFFIXES = (".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".joblib", ".torchscript")
PICKLE_STARTS = (b"PK\x03\x04", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")  # torch.save writes a zip


def names_a_file(model: str | Path) -> bool:
    """As opposed to an architecture, whose name has neither a suffix nor a folder."""
    path = Path(model)
    return (
        model in BUNDLED
        or path.suffix[1:2].isalpha()
        or len(path.parts) > 1
        or path.is_file()
        or any(path.glob("model.*"))
    )


def find_model(model: str | Path, prefer: str = "onnx") -> tuple[Path, str]:
    """The file, and its format. A bundled name, or a run's folder, has several: `prefer` picks among them."""
    path = WEIGHTS / f"{model}{SUFFIXES[prefer]}" if model in BUNDLED else local_path(model)
    if path.is_dir():
        inside = (path / f"model{SUFFIXES[kind]}" for kind in (prefer, *SUFFIXES))
        if (found := next(filter(Path.is_file, inside), None)) is None:
            raise SkyspeckError(f"{path} is a folder without a model.onnx or another model's file")
        path = found
    if not path.is_file():
        raise SkyspeckError(f"there is no model {model}: give a model's file, or {' or '.join(BUNDLED)}")

    kind = next((kind for kind, suffix in SUFFIXES.items() if path.suffix.lower() == suffix), None)
    if path.suffix.lower() in PICKLE_SUFFIXES or (
        kind != "torch" and _start_of(path).startswith(PICKLE_STARTS)
    ):
        raise SkyspeckError(
            f"{path} is a pickle, which can run any code when loaded, so skyspeck never loads one"
        )
    if kind is None:
        raise SkyspeckError(f"{path} is not a model: their names end in {', '.join(SUFFIXES.values())}")
    return path, kind


def is_int8(onnx_file: Path) -> bool:
    """Told from the operator's name, as the base install has no reader of graphs."""
    return b"DequantizeLinear" in onnx_file.read_bytes()


def _start_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise SkyspeckError(f"{path} cannot be read: {error.strerror}") from error
