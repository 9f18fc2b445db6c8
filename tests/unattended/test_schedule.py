from datetime import UTC, datetime

import pytest

from paws.service.triggers.schedule import Cron, Interval
from paws_schemas.errors import UsageError


def slots(schedule, after, count):
    moment, found = datetime.fromisoformat(after).timestamp(), []
    for _ in range(count):
        moment = schedule.slot_after(moment)
        found.append(datetime.fromtimestamp(moment, UTC).strftime("%d %H:%M:%S").removesuffix(":00"))
    return found


@pytest.mark.parametrize(
    ("expression", "after", "expected"),
    [
        ("0 8 * * MON-FRI", "2026-03-27T00:00Z", ["27 07:00", "30 06:00", "31 06:00"]),
        ("30 2 * * *", "2026-03-28T00:00Z", ["28 01:30", "29 01:00", "30 00:30"]),
        ("30 2 * * *", "2026-10-24T00:00Z", ["24 00:30", "25 00:30", "26 01:30"]),
        ("30 2 * * *", "2026-10-25T01:10Z", ["26 01:30"]),
        ("15 30 2 * * *", "2026-10-24T12:00Z", ["25 00:30:15", "26 01:30:15"]),
        ("@hourly", "2026-10-24T23:30Z", ["25 00:00", "25 01:00", "25 02:00"]),
        ("@hourly", "2026-03-28T23:30Z", ["29 00:00", "29 01:00", "29 02:00"]),
    ],
)
def test_daylight_saving_neither_doubles_nor_drops_a_slot(expression, after, expected):
    assert slots(Cron(expression, "Europe/Berlin"), after, len(expected)) == expected


def test_an_interval_keeps_its_beat_however_late_it_is_asked():
    every, moment = Interval(1.1, 1_800_000_000.123456), 1_800_000_000.5
    for _ in range(10_000):
        moment = every.slot_after(moment)
    assert moment == pytest.approx(every.origin + 11_000, abs=0.001)


@pytest.mark.parametrize("expression", ["weekdays", "61 * * * *", "0 0 30 2 *"])
def test_an_expression_that_names_no_time_is_refused_with_an_example(expression):
    with pytest.raises(UsageError, match="0 8"):
        Cron(expression, "UTC").explain()
