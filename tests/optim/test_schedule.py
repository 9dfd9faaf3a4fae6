"""How long a network trains for, and at what learning rate."""

import pytest

from zengo import InputError
from zengo.optim.schedule import Schedule


@pytest.mark.parametrize(
    ("limits", "steps_per_epoch", "expected"),
    [
        ({}, 100, 3 / 30),
        ({}, 2, 3 / 150),  # It takes 150 such epochs to make 300 steps.
        ({"epochs": 4}, 2, 3 / 4),
        ({"minutes": 100}, 100, 1 / 100),
        ({"epochs": 4, "minutes": 100}, 100, 3 / 4),
        ({"epochs": 100, "minutes": 2}, 100, 1 / 2),
    ],
)
def test_progress_is_towards_the_nearer_limit(limits, steps_per_epoch, expected):
    progress = Schedule(**limits).progress(3, steps_per_epoch, seconds=60)
    assert progress == pytest.approx(expected)


def test_the_learning_rate_rises_stays_level_and_falls_to_zero():
    schedule = Schedule(learning_rate=2)
    rates = [schedule.learning_rate_at(progress) for progress in (0, 0.01, 0.02, 0.4, 0.7, 1)]
    assert rates == pytest.approx([0.2, 1.2, 2, 2, 1, 0])


def test_patience_lasts_for_its_epochs_and_for_300_steps():
    schedule = Schedule(patience=3)
    assert not schedule.out_of_patience(2, steps_per_epoch=1000)
    assert not schedule.out_of_patience(3, steps_per_epoch=99)
    assert schedule.out_of_patience(3, steps_per_epoch=100)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("epochs", 0),
        ("minutes", -1),
        ("patience", 1.5),
        ("batch_size", 0),
        ("learning_rate", float("nan")),
        ("seed", -1),
        ("seed", 2**32),
        ("precision", "float16"),
    ],
)
def test_a_bad_option_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        Schedule(**{name: value})
