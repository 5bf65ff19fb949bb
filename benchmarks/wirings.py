"""The search that chose how each paper's modules are wired.

    python benchmarks/wirings.py

Neither paper has code, and MSF-YOLO has no figure. This counts the parameters and operations of every
plausible reading by arithmetic, and ranks the readings by their worst error over the paper's cost table.
tests/nn/yolo/test_wirings.py checks this arithmetic against the networks that skyspeck builds.
"""

from functools import cache
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from skyspeck.scoring.published import PAPERS

CLASSES = 10
DOWNSAMPLERS = (2, 4, 8, 16, 32)  # the backbone's, by the stride that each reaches
BACKBONE = {4: (32, 16, 64), 8: (64, 32, 128), 16: (128, 64, 128), 32: (256, 128, 256)}  # entering, half, out


class Unshuffle(NamedTuple):
    strides: tuple[int, ...]
    in_neck: bool
    narrowing: (
        str  # the fourfold channels go to the "next" layer, a "1x1" or a "grouped" 1x1; or "before" the 3x3
    )


class Difm(NamedTuple):
    part: str  # "all", "backbone" or "neck"
    in_heavy: bool  # the heavy blocks too
    replaces: str  # each residual "sum", or a block's "sum and join"
    width: int  # after its first 1x1, in halves of the block
    separable: bool  # a 1x1 follows each depthwise convolution


class Ilff(NamedTuple):
    neck: tuple[int, ...]  # strides
    heads: tuple[int, ...]
    fused: tuple[int, ...]
    output: str  # as wide as the "fine" input, the "coarse" input, or the "neck" at that stride
    width_at_4: int
    box_width: str  # "64", or at most as wide as its "own" level, or as the "finest"


class Wiring(NamedTuple):
    unshuffle: Unshuffle | None = None
    difm: Difm | None = None
    ilff: Ilff | None = None
    c4f: float | None = None  # width between the 3x1 and the 1x3, as a share of theirs
    dwcdetect: bool = False
    mpsa: bool = False


BUILT = {  # what nn/yolo implements
    "msf-yolo": Wiring(
        Unshuffle((2, 4, 8, 16), in_neck=False, narrowing="1x1"),
        Difm("all", in_heavy=False, replaces="sum and join", width=2, separable=True),
        Ilff((4, 8, 16, 32), (4, 8, 16, 32), (4, 8, 16), "coarse", width_at_4=32, box_width="finest"),
    ),
    "yolofly": Wiring(c4f=0.5, dwcdetect=True, mpsa=True),
}


def conv(channels_in, channels_out, taps, stride, groups=1, extra=2):
    """Parameters and operations. `extra` is 2 for BatchNorm, 1 for a bias."""
    weights = channels_in * channels_out * taps // groups
    return np.array([weights + extra * channels_out, 2 * weights * (640 // stride) ** 2], float)


def separable(channels_in, channels_out, taps, stride):
    return conv(channels_in, channels_in, taps, stride, channels_in) + conv(
        channels_in, channels_out, 1, stride
    )


def cam_and_sam(channels, stride):
    weights = 2 * channels * max(channels // 16, 4)
    return conv(2, 1, 49, stride, extra=0) + np.array([weights, 4 * weights])


def merge(channels_in, width, channels_out, stride, difm):
    scales = sum(
        separable(width, width, taps, stride) if difm.separable else conv(width, width, taps, stride, width)
        for taps in (9, 25, 49)
    )
    ends = conv(channels_in, width, 1, stride) + conv(width, channels_out, 1, stride)
    return ends + scales + cam_and_sam(width, stride)


@cache
def block(channels_in, half, channels_out, stride, heavy, difm, c4f):
    quarter = half // 2
    if c4f or heavy:
        pair = 2 * conv(quarter, quarter, 9, stride)
        if c4f:
            pair = conv(quarter, int(c4f * quarter), 3, stride) + conv(int(c4f * quarter), quarter, 3, stride)
        unit, sums = (
            2 * conv(half, quarter, 1, stride) + 2 * pair + conv(half, half, 1, stride),
            [quarter] * 2,
        )
    else:
        unit, sums = conv(half, quarter, 9, stride) + conv(quarter, half, 9, stride), [half]
    join = conv(3 * half, channels_out, 1, stride)
    if difm and (difm.in_heavy or not heavy):
        if difm.replaces == "sum":
            unit = unit + sum(merge(2 * width, difm.width * width, width, stride, difm) for width in sums)
        else:
            join = merge(3 * half, difm.width * half, channels_out, stride, difm)
    return conv(channels_in, 2 * half, 1, stride) + unit + join


def downsampler(channels_in, channels_out, stride, narrowing):
    """Its cost, and the channels that it passes on."""
    if narrowing in (None, "before"):
        return conv(channels_in * (4 if narrowing else 1), channels_out, 9, stride), channels_out
    dense = conv(channels_in, channels_out, 9, stride // 2)
    if narrowing == "next":
        return dense, 4 * channels_out
    groups = channels_out if narrowing == "grouped" else 1
    return dense + conv(4 * channels_out, channels_out, 1, stride, groups), channels_out


def stride_32_extras(mpsa):
    """SPPF, and C2PSA or MPSA."""
    psa = sum(conv(*widths, 1, 32) for widths in ((128, 256), (128, 128), (128, 256), (256, 128)))
    psa = psa + conv(128, 128, 9, 32, 128) + np.array([0, 2 * 400**2 * (64 + 128)])
    shell = conv(256, 256, 1, 32) + conv(384 if mpsa else 256, 256, 1, 32) + np.array([3 * mpsa, 0])
    return conv(256, 128, 1, 32) + conv(512, 256, 1, 32) + shell + (1 + mpsa) * psa


def head(widths, box_width, dwcdetect):
    finest, total = widths[min(widths)], np.array([16.0, 0])
    for stride, channels in widths.items():
        box = min(64, {"64": 64, "own": channels, "finest": finest}[box_width])
        total += (separable if dwcdetect else conv)(channels, box, 9, stride) + conv(box, box, 9, stride)
        total += separable(channels, finest, 9, stride) + separable(finest, finest, 9, stride)
        total += conv(box, 64, 1, stride, extra=1) + conv(finest, CLASSES, 1, stride, extra=1)
    return total


@cache
def cost(wiring):
    """Millions of parameters, and GFLOPs. DySample, at about 0.01 of each, is left out."""
    unshuffle = wiring.unshuffle or Unshuffle((), False, "")
    ilff = wiring.ilff or Ilff((8, 16, 32), (8, 16, 32), (), "", 0, "64")
    difm = {
        part: wiring.difm
        for part in ("backbone", "neck")
        if wiring.difm and wiring.difm.part in ("all", part)
    }
    narrowing = dict.fromkeys(unshuffle.strides, unshuffle.narrowing)

    total, width = downsampler(3, 16, 2, narrowing.get(2))
    total = total + stride_32_extras(wiring.mpsa)
    widths = {}
    for stride, (entering, half, widths[stride]) in BACKBONE.items():
        step, width = downsampler(width, entering, stride, narrowing.get(stride))
        total += step + block(
            width, half, widths[stride], stride, stride >= 16, difm.get("backbone"), wiring.c4f
        )
        width = widths[stride]

    neck = {4: ilff.width_at_4, 8: 64, 16: 128, 32: 256}
    for stride in ilff.fused:
        merged = widths[stride] + widths[2 * stride]
        widths[stride] = {"fine": widths[stride], "coarse": widths[2 * stride], "neck": neck[stride]}[
            ilff.output
        ]
        total += cam_and_sam(merged, stride) + conv(merged, widths[stride], 1, stride)
    for source, stride in (
        *pairwise(ilff.neck[::-1]),
        *pairwise(s for s in ilff.neck if s <= ilff.heads[-1]),
    ):
        width, heavy = widths[source], stride == ilff.neck[-1]
        if source < stride:
            step, width = downsampler(
                width, width, stride, unshuffle.narrowing if unshuffle.in_neck else None
            )
            total += step
        total += block(
            width + widths[stride],
            neck[stride] // 2,
            neck[stride],
            stride,
            heavy,
            difm.get("neck"),
            wiring.c4f,
        )
        widths[stride] = neck[stride]
    total += head({stride: widths[stride] for stride in ilff.heads}, ilff.box_width, wiring.dwcdetect)
    return total / (1e6, 1e9)


def row_cost(wiring, model):
    """The cost of one row of a table: `wiring` with only the switches that `model` names."""
    preset, *switches = model.split("+")
    kept = Wiring._fields if preset in PAPERS else set(switches) & set(Wiring._fields)
    return cost(Wiring(**{name: getattr(wiring, name) for name in kept}))


def error(wiring, model, paper):
    published = PAPERS[paper].rows[model]
    if model == "yolofly":  # ACIoU is a loss: the paper's row without it gives this network's cost
        published = PAPERS[paper].rows["yolo11n+c4f+dwcdetect+mpsa"]
    return np.abs(row_cost(wiring, model) / (published.parameters_m, published.gflops) - 1).max()


def misfit(wiring, paper):
    """The worst row's error, and the mean over the rows, which breaks ties."""
    errors = [error(wiring, model, paper) for model in PAPERS[paper].rows]
    return round(max(errors), 3), sum(errors) / len(errors)


def msf_readings():
    """Every reading of each module, by its switch."""
    runs = [DOWNSAMPLERS[first:last] for first, last in combinations(range(len(DOWNSAMPLERS) + 1), 2)]
    four, yes_no = (4, 8, 16, 32), (False, True)
    layouts = [((8, 16, 32), (8, 16, 32), (8, 16)), (four[:3], four[:3], four[:3])]
    layouts += product([four], (four, four[:3], four[1:]), (four[:1], four[:2], four[:3]))
    widths = list(product(("fine", "coarse", "neck"), (32, 64), ("64", "own", "finest")))
    merges = product(("all", "backbone", "neck"), yes_no, ("sum", "sum and join"), (1, 2), yes_no)
    return {
        "unshuffle": [
            Unshuffle(*parts) for parts in product(runs, yes_no, ("next", "1x1", "grouped", "before"))
        ],
        "difm": [Difm(*parts) for parts in merges],
        "ilff": [Ilff(*layout, *width) for layout in layouts for width in widths],
    }


def follows_the_text(wiring):
    """A full layer sees all four sub-maps, DIFM's first 1x1 reduces, and the head has a level at stride 4."""
    reduces = wiring.difm.width == 1 or wiring.difm.replaces == "sum and join"
    return wiring.unshuffle.narrowing != "grouped" and reduces and 4 in wiring.ilff.heads


def msf_candidates():
    """The combinations of readings that are each within 15% of their own row, and together within 10%."""
    fitting = (
        [way for way in ways if error(Wiring(**{name: way}), f"yolo11n+{name}", "msf-yolo") <= 0.15]
        for name, ways in msf_readings().items()
    )
    wirings = (Wiring(*ways) for ways in product(*fitting))
    return [wiring for wiring in wirings if error(wiring, "msf-yolo", "msf-yolo") <= 0.1]


def ranked(wirings, paper):
    return sorted(wirings, key=lambda wiring: misfit(wiring, paper))


def show(title, wirings, paper):
    print(f"\n{title}")
    for wiring in wirings[:3]:
        print(
            "  worst error {:.1%}, mean {:.1%}:".format(*misfit(wiring, paper)),
            wiring,
            "(built)" * (wiring == BUILT[paper]),
        )
    for model, published in PAPERS[paper].rows.items():
        parameters, gflops = row_cost(wirings[0], model)
        print(
            f"    {model:32} {parameters:.2f} ({published.parameters_m})  {gflops:5.2f} ({published.gflops})"
        )


def main():
    print("Readings:", ", ".join(f"{len(ways)} of {name}" for name, ways in msf_readings().items()))
    candidates = ranked(msf_candidates(), "msf-yolo")
    show(
        f"MSF-YOLO, all {len(candidates):,} combinations that fit the single rows and the full model",
        candidates,
        "msf-yolo",
    )
    faithful = list(filter(follows_the_text, candidates))
    show(f"MSF-YOLO, the {len(faithful):,} of them that follow the text", faithful, "msf-yolo")
    yolofly = (Wiring(c4f=share, dwcdetect=True, mpsa=True) for share in (0.5, 1.0))
    show("YOLOFLY", ranked(yolofly, "yolofly"), "yolofly")


if __name__ == "__main__":
    main()
