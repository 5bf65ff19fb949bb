import pytest

from skyspeck.core.errors import SkyspeckError
from skyspeck.training import budget
from skyspeck.training.recipe import Recipe, recipe_for


@pytest.mark.parametrize(
    ("architecture", "name", "sees", "optimiser", "area_loss"),
    [
        ("speck-n", None, "windows", "muon", False),
        ("yolo11n", None, "frames", "sgd", False),
        ("msf-yolo", None, "frames", "sgd", False),
        ("yolofly", None, "frames", "adamw", True),
        ("yolo11n+aciou", "speck", "windows", "muon", True),
    ],
)
def test_each_model_has_its_papers_recipe(architecture, name, sees, optimiser, area_loss):
    recipe = recipe_for(architecture, name, on_gpu=False)
    assert (recipe.sees, recipe.optimiser, recipe.area_weight > 0) == (sees, optimiser, area_loss)


def test_settings_may_be_text():
    recipe = Recipe().changed({"batch": "3", "rate": "1e-3", "compile": "True", "optimiser": "sgd"})
    assert (recipe.batch, recipe.rate, recipe.compile, recipe.optimiser) == (3, 0.001, True, "sgd")


@pytest.mark.parametrize(
    "setting", ["lr=1", "batch=1.5", "batch=0", "rate=nan", "side=100", "sees=all", "epochs=0"]
)
def test_a_bad_setting_is_named(setting):
    name, value = setting.split("=")
    with pytest.raises(SkyspeckError, match=name):
        Recipe().changed({name: value})


def test_minutes_cover_the_start_and_the_finish(monkeypatch):
    clock = iter([10, 30, 49, 50])
    monkeypatch.setattr(budget.time, "monotonic", lambda: next(clock))
    minute = budget.Budget(seconds=60, steps=1, started=0, reserve=10)
    assert [minute.progress(step) for step in range(4)] == pytest.approx([0, 0.5, 0.975, 1])
