"""Networks in safetensors files, each with its card."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from skyspeck.core.card import CARD_KEY, Card
from skyspeck.core.errors import SkyspeckError
from skyspeck.core.files import atomic_path
from skyspeck.nn.network import Network
from skyspeck.nn.presets import build_network


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(
            save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, metadata)
        )


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and metadata of a file that skyspeck wrote."""
    if not path.is_file():
        raise SkyspeckError(f"{path} does not exist")
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            if CARD_KEY not in metadata:
                raise SkyspeckError(f"{path} is not a skyspeck model: it has no card")
            return {name: file.get_tensor(name) for name in file.keys()}, metadata  # noqa: SIM118
    except SafetensorError as error:
        raise SkyspeckError(f"{path} is not a safetensors model (pickles are never loaded)") from error


def save_model(network: Network, card: Card, path: Path) -> None:
    write_tensors(path, network.state_dict(), {CARD_KEY: card.to_json()})


def load_model(path: Path) -> tuple[Network, Card]:
    """The network, ready for inference, and its card."""
    tensors, metadata = read_tensors(path)
    card = Card.from_json(metadata[CARD_KEY])
    network = build_network(card.architecture, len(card.classes))
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise SkyspeckError(f"{path} does not hold the weights of a {card.architecture} model") from error
    return network.eval(), card
