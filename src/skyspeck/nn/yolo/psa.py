"""YOLO11's self-attention at stride 32."""

from torch import Tensor, nn

from skyspeck.nn.layers import Conv
from skyspeck.nn.yolo.blocks import Join, Residual

VALUE_WIDTH = 64  # channels of one head
KEY_WIDTH = 32


class SelfAttention(nn.Module):
    """Attention between all cells, with a depthwise 3x3 on the values as the position signal."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.heads = channels // VALUE_WIDTH
        self.widths = [self.heads * KEY_WIDTH, self.heads * KEY_WIDTH, channels]
        self.embed = Conv(channels, sum(self.widths), activation=nn.Identity)
        self.position = Conv(channels, channels, 3, groups=channels, activation=nn.Identity)
        self.project = Conv(channels, channels, activation=nn.Identity)

    def forward(self, features: Tensor) -> Tensor:
        maps = self.embed(features).split(self.widths, dim=1)
        # [N, heads, width, cells]. Plain products: fused attention wants keys as wide as values.
        queries, keys, values = (part.flatten(2).unflatten(1, (self.heads, -1)) for part in maps)
        weights = (queries.transpose(2, 3) * KEY_WIDTH**-0.5 @ keys).softmax(dim=-1)
        attended = (values @ weights.transpose(2, 3)).reshape(features.shape)
        return self.project(self.position(maps[2]) + attended)


class PsaBlock(nn.Sequential):
    """Residual self-attention, then a residual feed-forward at twice the width."""

    def __init__(self, channels: int) -> None:
        super().__init__(
            Residual(SelfAttention(channels)),
            Residual(Conv(channels, 2 * channels), Conv(2 * channels, channels, activation=nn.Identity)),
        )


class C2psa(nn.Module):
    """One PSA block on half of the channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.split = Conv(channels, channels)
        self.block = PsaBlock(channels // 2)
        self.join = Join(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        bypass, attended = self.split(features).chunk(2, dim=1)
        return self.join(bypass, self.block(attended))
