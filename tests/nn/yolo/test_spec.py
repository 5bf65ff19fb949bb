import pytest
from hypothesis import given
from hypothesis import strategies as st

from skyspeck.core.errors import SkyspeckError
from skyspeck.nn.yolo.spec import MSF_SWITCHES, YOLOFLY_SWITCHES, YoloSpec, parse_yolo
from skyspeck.scoring.published import PAPERS


def test_a_paper_is_the_baseline_with_its_four_switches():
    assert parse_yolo("msf-yolo") == parse_yolo("+".join(["yolo11n", *MSF_SWITCHES]))
    assert parse_yolo("yolofly") == parse_yolo("+".join(["yolo11n", *reversed(YOLOFLY_SWITCHES)]))


@pytest.mark.parametrize("switch", MSF_SWITCHES + YOLOFLY_SWITCHES)
def test_a_switch_changes_nothing_else(switch):
    assert parse_yolo(f"yolo11s+{switch}") == YoloSpec(width=32, **{switch: True})


def test_switches_with_values():
    spec = parse_yolo("yolo11n+dysample=gated+aciou=0.25")
    assert spec == YoloSpec(dysample=True, gated_offsets=True, aciou=True, aciou_weight=0.25)


@pytest.mark.parametrize(("paper", "count"), [("msf-yolo", 12), ("yolofly", 16)])
def test_every_published_row_is_a_model_of_its_own(paper, count):
    assert len({parse_yolo(name) for name in PAPERS[paper].rows}) == count


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("yolo12", "yolo11n"),
        ("yolo11n+", "not a switch"),
        ("yolo11n+width", "ilff"),
        ("yolo11n+aciou=nan", "above 0"),
        ("yolo11n+aciou=-1", "above 0"),
    ],
)
def test_a_bad_name_says_what_would_do(name, cause):
    with pytest.raises(SkyspeckError, match=cause):
        parse_yolo(name)


@given(st.sampled_from(["", "yolofly+", "yolo11n+aciou=", "yolo11n+dysample="]), st.text())
def test_any_text_is_a_model_or_a_one_line_error(start, rest):
    try:
        assert isinstance(parse_yolo(start + rest), YoloSpec)
    except SkyspeckError as error:
        assert "\n" not in str(error)
