import csv

from PIL import Image

from skyspeck.output.ablation import Row, write_ablation
from skyspeck.scoring.published import PAPERS, Results

HOSTILE = "=1+1|<b>"


def row(model):
    ours = Results(50, 40, 30, 20, 2.5918, 6.38, 45.67, 49.2, {"car": 61.0, HOSTILE: 7.0})
    return Row(model, 12, ours, {"car": 41.0, HOSTILE: 3.0}, PAPERS["msf-yolo"].rows.get(model, Results()))


def test_published_figures_stand_beside_ours_and_names_stay_text(tmp_path):
    write_ablation([row("yolo11n+mpsa"), row("yolo11n")], "Title", ["from data_*"], tmp_path)
    lines = (tmp_path / "table.md").read_text().splitlines()
    assert "| yolo11n+mpsa | 12.0 | 50.0 | 40.0 | 30.0 | 20.0 | 2.59 | 6.4 | 45.7 | 49 |" in lines
    assert any(
        line.startswith("| yolo11n | 12.0 | 50.0 (46.5) | 40.0 (34.6) | 30.0 (35.1) |") for line in lines
    )
    assert {r"| model | car | =1+1\|\<b\> |", "| yolo11n | 61.0 (76.9) | 7.0 |", r"- from data\_\*"} <= set(
        lines
    )

    with (tmp_path / "table.csv").open() as file:
        unpublished, baseline = csv.DictReader(file)
    assert (baseline["ap"], baseline["published_ap"], unpublished["published_ap"]) == ("20", "20.6", "")
    assert (baseline["published car ap50"], baseline[f"'{HOSTILE} ap"]) == ("76.9", "3.0")
    assert Image.open(tmp_path / "accuracy-latency.png").width > 1000
