"""Count the time values that are equivalent to those of Microsoft's Recognizers-Text specs.

    python benchmarks/time_values.py [--misses dev|unseen]

Gold spans are the input, and the document date is the day of the spec's reference time. Every
third record, starting with the first, is in the development split.
"""

import argparse
import datetime
import re
from collections import Counter
from fnmatch import fnmatchcase

from common import DATA_DIRECTORY, read_jsonl
from tyme4py.solar import SolarDay

from annotator.domain.layers import Layer
from annotator.domain.spans import Span, TimeValue
from annotator.timex import normalize_spans
from annotator.timex.time_point import TimePoint

SPEC_MODIFIERS = {
    "BEFORE": "before",
    "AFTER": "after",
    "ON_OR_BEFORE": "until",
    "ON_OR_AFTER": "since",
}
UNIT_SECONDS = (365 * 86_400, 30 * 86_400, 7 * 86_400, 86_400, 3600, 60, 1)
DURATION_PATTERN = re.compile(
    "P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?".replace("#", r"([\d.]+)")
)


def parse_duration(duration):
    """Return `duration` in seconds, or `None`. A year has 365 days and 12 equal months."""
    match = DURATION_PATTERN.fullmatch(duration)
    if not match:
        return None
    years, months, *smaller_units = (float(count or 0) for count in match.groups())
    counts = (years + months / 12, 0, *smaller_units)
    return round(sum(count * size for count, size in zip(counts, UNIT_SECONDS, strict=True)))


def matches_point(actual: TimePoint, timex, is_lunar):
    """Return whether `actual` equals `timex` in every field that `timex` specifies.

    The specs write lunar dates in the solar format.
    """
    day, _, clock = timex.partition("T")
    if is_lunar and actual.year_number:
        lunar_day = SolarDay.from_ymd(*actual.get_bounds()[0].timetuple()[:3]).get_lunar_day()
        parts = (
            f"{lunar_day.get_year():04}",
            f"{lunar_day.get_month():02}",
            f"{lunar_day.get_day():02}",
        )
        forms = ["-".join(parts[: 2 if actual.until else 3])]
    else:
        forms = [str(actual).partition("T")[0]]
        forms += [f"{actual.date:%G-W%V-%u}"] if actual.date else []
    same_day = not day or any(fnmatchcase(w, day.replace("X", "?")) for w in forms)
    return same_day and re.sub("(:00)+$", "", clock) == re.sub("(:00)+$", "", actual.clock)


def get_boundary_dates(point: TimePoint):
    """Return ISO dates: the start of `point`, the start of its last unit, and the day after it."""
    if len(point.year) < 4 and point.year.isdecimal():
        first, last = (TimePoint(point.year.ljust(4, digit)) for digit in "09")
        point = TimePoint(first.year, until=last)
    first_day, last_day = point.get_bounds()
    last_unit_start, _ = (point.until or point).get_bounds()
    return str(first_day), str(last_unit_start), str(last_day + datetime.timedelta(1))


def matches_period(actual: TimePoint, gold):
    """Compare ranges. The specs end one at the start of its last unit or just after that unit."""
    if gold["timex"].startswith("(") and actual.until:
        start, end, *_ = gold["timex"].strip("()").split(",")
        ends = (
            (TimePoint(actual.year, actual.division, actual.day, actual.clock), start),
            (actual.until, end),
        )
        if all(matches_point(point, timex, False) for point, timex in ends):
            return True
    if actual.clock or actual.mod:
        return False
    first, *ends = get_boundary_dates(actual)
    return any(v.get("start") == first and v.get("end") in ends for v in gold["values"])


def matches_period_edge(actual: TimePoint, mod, gold):
    """Return whether the gold dates for a phrase such as 月初 lie at the `mod` end of `actual`."""
    first, _, after_end = get_boundary_dates(actual)
    parts = [(v["start"], v["end"]) for v in gold["values"] if "start" in v and "end" in v]
    if mod == "START":
        return any(first == start and end < after_end for start, end in parts)
    return any(first < start and end == after_end for start, end in parts)


def classify_match(value: TimeValue | None, gold):
    """Return the kind of agreement between `value` and `gold`, or `None` if they differ."""
    timex, detail = gold["timex"], next(iter(gold["values"]), {})
    if value is None:
        dates = re.findall(r"(\d{4}|XXXX)-(\d\d)-(\d\d)", timex)
        return "no such date" if not all(is_valid_date(*date) for date in dates) else None
    if value.type == "DURATION":
        seconds = parse_duration(value.value)
        if seconds is None or seconds != parse_duration(timex.strip("()").split(",")[-1]):
            return None
        return "length" if gold["type"] == "duration" else "length of a period"
    if (value.type == "SET") != (gold["type"] == "set"):
        return None
    if value.value[0] == "P" or value.value.endswith("REF"):
        return "recurrence or reference" if value.value == timex else None
    if SPEC_MODIFIERS.get(value.mod or "") != detail.get("Mod"):
        return None
    actual = TimePoint.from_value(value.value)
    lunar = "isLunar" in detail or re.search(
        "元年|[^\\d一二三四五六七八九十零〇]{2}.+年", gold["text"]
    )
    try:
        if any(matches_point(actual, timex, is_lunar) for is_lunar in {False, bool(lunar)}):
            return "calendar"
        if value.mod in ("START", "END"):
            return "part of a period" if matches_period_edge(actual, value.mod, gold) else None
        return "calendar" if value.mod != "MID" and matches_period(actual, gold) else None
    except ValueError:
        return None


def is_valid_date(year, month, day):
    try:
        datetime.date(2020 if year == "XXXX" else int(year), int(month), int(day))
    except ValueError:
        return False
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", choices=("dev", "unseen"))
    misses_split = parser.parse_args().misses
    verdicts = {"dev": Counter(), "unseen": Counter()}
    records = read_jsonl(DATA_DIRECTORY / "time" / "recognizers_values.jsonl")
    for index, record in enumerate(records):
        split = "unseen" if index % 3 else "dev"
        date = record["reference"] and datetime.date.fromisoformat(record["reference"][:10])
        spans = [Span(s["start"], s["end"], "TIME", Layer.TIME) for s in record["spans"]]
        normalized = normalize_spans(record["text"], spans, date)
        for span, gold in zip(normalized, record["spans"], strict=True):
            match_kind = classify_match(span.value, gold)
            verdicts[split][match_kind] += 1
            if not match_kind and split == misses_split:
                print(date, gold["text"], span.value, gold["timex"], gold["values"][:1])
    for split, counts in (*verdicts.items(), ("all", sum(verdicts.values(), Counter()))):
        agreed, total = counts.total() - counts[None], counts.total()
        kinds = ", ".join(f"{n} {kind}" for kind, n in counts.most_common() if kind)
        print(f"{split:7}{agreed}/{total} = {agreed / total:.1%}  ({kinds})")


if __name__ == "__main__":
    main()
