"""The figures that the two papers publish for their ablations, all on the full VisDrone at 640 pixels."""

from dataclasses import dataclass, field

from skyspeck.core.errors import SkyspeckError


@dataclass(frozen=True)
class Results:
    """One row of an ablation table. Scores are in percent; None stands where a paper gives no figure."""

    precision: float | None = None
    recall: float | None = None
    ap50: float | None = None
    ap: float | None = None
    parameters_m: float | None = None
    gflops: float | None = None
    latency_ms: float | None = None
    memory_mb: float | None = None
    class_ap50: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Paper:
    title: str
    conditions: str  # what its figures were measured on
    rows: dict[str, Results]  # by model name, in the paper's order


_CLASSES = "pedestrian people bicycle car van truck tricycle awning-tricycle bus motor"
_CLASS_AP50 = {
    "yolo11n": (37.4, 29.1, 10.2, 76.9, 40.1, 32.4, 23.0, 12.4, 49.7, 39.8),
    "msf-yolo": (53.1, 42.0, 17.3, 84.6, 50.6, 38.9, 31.8, 17.8, 62.9, 52.7),
}
# P, R, AP50, AP, parameters, GFLOPs, frames a second, memory
_MSF_YOLO = {
    "yolo11n": (46.5, 34.6, 35.1, 20.6, 2.6, 6.3, 214, 94.49),
    "yolo11n+dysample": (44.1, 34.1, 33.7, 19.7, 2.6, 6.3, 213, 94.49),
    "yolo11n+unshuffle": (47.9, 36.0, 37.0, 21.9, 2.6, 10.7, 181, 106.3),
    "yolo11n+difm": (45.4, 34.1, 34.4, 20.0, 2.7, 7.6, 205, 96.64),
    "yolo11n+ilff": (52.6, 40.2, 41.6, 25.5, 2.7, 8.5, 197, 150.5),
    "yolo11n+unshuffle+dysample": (47.9, 36.1, 36.7, 21.9, 2.6, 10.7, 187, 106.3),
    "yolo11n+dysample+difm": (45.8, 35.2, 35.2, 20.6, 2.7, 7.6, 202, 96.64),
    "yolo11n+dysample+ilff": (52.9, 39.9, 41.7, 25.6, 2.7, 8.5, 195, 150.5),
    "yolo11n+unshuffle+difm": (48.8, 36.7, 37.3, 22.3, 2.7, 12.0, 181, 105.23),
    "yolo11n+dysample+difm+ilff": (52.2, 42.1, 43.5, 26.3, 2.8, 13.2, 199, 152.7),
    "yolo11n+unshuffle+dysample+ilff": (54.1, 41.8, 43.7, 26.9, 2.7, 12.6, 181, 167.65),
    "msf-yolo": (53.3, 43.4, 44.6, 27.7, 2.8, 17.5, 172, 180.5),
}
# AP, parameters, GFLOPs, milliseconds
_YOLOFLY = {
    "yolo11n": (21.52, 2.6, 6.5, 56.1),
    "yolo11n+c4f": (21.53, 2.3, 5.6, 46.2),
    "yolo11n+dwcdetect": (21.28, 2.3, 5.6, 43.8),
    "yolo11n+mpsa": (22.49, 2.7, 6.8, 60.9),
    "yolo11n+aciou": (22.74, 2.6, 6.5, 56.2),
    "yolo11n+c4f+dwcdetect": (21.51, 2.0, 4.7, 27.6),
    "yolo11n+c4f+mpsa": (22.56, 2.4, 5.8, 50.7),
    "yolo11n+c4f+aciou": (22.83, 2.3, 5.6, 46.4),
    "yolo11n+dwcdetect+mpsa": (22.38, 2.4, 5.9, 49.5),
    "yolo11n+dwcdetect+aciou": (22.65, 2.3, 5.5, 44.0),
    "yolo11n+mpsa+aciou": (24.64, 2.7, 6.7, 61.1),
    "yolo11n+c4f+dwcdetect+mpsa": (23.49, 2.1, 5.0, 32.8),
    "yolo11n+c4f+dwcdetect+aciou": (22.52, 2.0, 4.8, 27.7),
    "yolo11n+c4f+mpsa+aciou": (24.74, 2.4, 5.9, 51.2),
    "yolo11n+dwcdetect+mpsa+aciou": (24.65, 2.4, 5.8, 49.6),
    "yolofly": (24.72, 2.0, 4.7, 28.9),
}

PAPERS = {
    "msf-yolo": Paper(
        "MSF-YOLO",
        "the full VisDrone, with latency and memory on a Tesla T4. The paper labels the figures of "
        "yolo11n+unshuffle+difm as also having ILFF, which their cost rules out",
        {
            model: Results(
                *row[:6],
                latency_ms=round(1000 / row[6], 2),
                memory_mb=row[7],
                class_ap50=dict(zip(_CLASSES.split(), _CLASS_AP50.get(model, ()), strict=False)),
            )
            for model, row in _MSF_YOLO.items()
        },
    ),
    "yolofly": Paper(
        "YOLOFLY",
        "the full VisDrone's test set, with latency on hardware that the paper does not name",
        {
            model: Results(ap=ap, parameters_m=parameters, gflops=gflops, latency_ms=latency)
            for model, (ap, parameters, gflops, latency) in _YOLOFLY.items()
        },
    ),
}


def paper_named(name: str) -> Paper:
    if name not in PAPERS:
        raise SkyspeckError(f"there is no paper {name!r}: choose {' or '.join(PAPERS)}")
    return PAPERS[name]
