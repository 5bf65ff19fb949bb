import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skyspeck.core.card import Card, View
from skyspeck.core.errors import SkyspeckError

CARD = Card(
    "speck-n", ("人", "vélo"), View(), 0.3, (("人", "vélo"),), 0.05, ("CC BY",), "a test", {"ap": 0.2}
)
FIELDS = json.loads(CARD.to_json())
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)


def with_field(name, value):
    if name in FIELDS["view"]:
        return json.dumps({**FIELDS, "view": {**FIELDS["view"], name: value}})
    return json.dumps({**FIELDS, name: value})


def test_round_trip():
    assert Card.from_json(CARD.to_json()) == CARD


def test_a_field_added_by_a_later_release_is_passed_over():
    assert Card.from_json(with_field("novelty", 1)) == CARD


def test_a_later_format_asks_for_an_upgrade():
    with pytest.raises(SkyspeckError, match="upgrade"):
        Card.from_json(with_field("format", 2))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("classes", "car"),
        ("classes", []),
        ("classes", ["car", "car"]),
        ("classes", ["\ud800"]),
        ("threshold", 1.5),
        ("threshold", float("nan")),
        ("threshold", True),
        ("overlapping", [["a"]]),
        ("ground_resolution", 0),
        ("kind", "tiles"),
        ("frame_size", 0),
        ("scale", -1),
        ("object_sizes", [30, 20, 10]),
        ("scores", {"ap": "high"}),
    ],
)
def test_a_bad_field_is_named(name, value):
    with pytest.raises(SkyspeckError, match=f"damaged: {name} cannot be"):
        Card.from_json(with_field(name, value))


@pytest.mark.parametrize("text", ["", "[]", "3", "{}", "[" * 100_000, CARD.to_json()[:-9]], ids=range(6))
def test_text_that_is_no_card(text):
    with pytest.raises(SkyspeckError, match="damaged"):
        Card.from_json(text)


@settings(max_examples=300)
@given(st.sampled_from([*FIELDS, *FIELDS["view"]]), JSON)
def test_any_value_gives_a_usable_card_or_a_clear_error(name, value):
    with suppress(SkyspeckError):
        card = Card.from_json(with_field(name, value))
        assert card.view.scale_for(4000, 3000) > 0
        assert Card.from_json(card.to_json()) == card
