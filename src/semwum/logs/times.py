"""Times as servers, spreadsheets and analytics tools write them."""

import re
from datetime import UTC, datetime

import polars as pl

from semwum.core.columns import per_distinct
from semwum.core.errors import SemwumError
from semwum.tables import numbers

DAY = 86_400
_CLOCK = (
    r"(?i)^(?<before>.*?)(?:^|[T\s:,_-]\s*)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2}(?:[.,][0-9]+)?))?\s*(?<half>[ap]\.?m\.?)?\s*(?:Z|UTC|GMT)?\s*"
    r"(?<zone>[+-][0-9]{1,2}(?::?[0-9]{2})?)?(?<after>(?:[\s\[].*)?)$"
)
_COMMON = {  # read without the general pattern: the form, its length, and how to parse it
    r"^[0-9]{2}/[A-Za-z]{3}/[0-9]{4}:": (20, "%d/%b/%Y:%H:%M:%S"),
    r"^[0-9]{4}-[0-9-]{5}T": (19, "%Y-%m-%dT%H:%M:%S"),
    r"^[0-9]{4}-[0-9-]{5} ": (19, "%Y-%m-%d %H:%M:%S"),
}
_COMMON_END = r"^(?<fraction>\.[0-9]+)? ?(?:Z|UTC|(?<zone>[+-][0-9]{2}:?[0-9]{2}))?$"
_MONTHS = (  # the starts of their names in western European languages
    "jan jän ene gen|feb fév fev|mar mär mrz mrt maa|apr avr abr|may mai mag mei maj|jun juin giu|"
    "jul juil lug|aug aoû aou ago|sep set|oct okt ott out|nov|dec déc dez dic"
)
_MONTH_NUMBERS = {
    start: month for month, starts in enumerate(_MONTHS.split("|"), 1) for start in starts.split()
}
_ZONES = {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_SPREADSHEET_DAYS = 25_569  # from a spreadsheet's day zero to 1970
_EMPTY = pl.DataFrame(schema={"time": pl.Float64, "offset": pl.Float64})


def parse_times(column: pl.Series, date_order: str | None = None) -> pl.DataFrame:
    """`time` in Unix seconds, null if unreadable, and its zone's `offset`, null if unstated."""
    if isinstance(column.dtype, pl.Datetime | pl.Date):
        time = column.dt.epoch("us") / 1e6
        return pl.select(time=time, offset=pl.lit(None, pl.Float64))
    text = column.cast(pl.String).rename("text")
    runs = text.rle().struct.unnest()  # a busy log repeats each second many times
    result, left = _EMPTY.clear(len(runs)), runs["value"]
    for parse in (_common, _numeric, lambda rest: _general(rest, date_order)):
        if left.is_null().all():
            break
        parsed = parse(left)
        result = result.select(pl.coalesce(name, parsed[name]) for name in _EMPTY.columns)
        left = left.set(result["time"].is_not_null(), None)
    return result[text.rle_id()]


def within(since: str | None, until: str | None, date_order: str | None) -> pl.Expr:
    """Whether a row's `time` is in a period. An end with no zone goes by the row's own clock."""
    inside = pl.lit(True)
    for text, is_end in ((since, False), (until, True)):
        if text is None:
            continue
        bound, offset = parse_times(pl.Series([text.strip()]), date_order).row(0)
        if bound is None or bound < 400 * DAY:
            raise SemwumError(f"{text!r} is not a date. Write 2024-01-31 or '2024-01-31 14:30'.")
        time = pl.col("time") + (pl.col("offset").fill_null(0) if offset is None else 0)
        if not is_end:
            inside &= time >= bound
        else:
            inside &= time < bound + DAY if ":" not in text and not bound % DAY else time <= bound
    return inside


def _common(text: pl.Series) -> pl.DataFrame:
    """The three commonest forms, parsed quickly. Other values give null."""
    sample = text.drop_nulls().head(9)
    for form, (length, pattern) in _COMMON.items():
        if sample.str.contains(form).any():
            clock = text.str.head(length).str.to_datetime(pattern, strict=False, cache=False)
            ends = pl.DataFrame({"clock": clock.dt.epoch("s"), "end": text.str.slice(length)})
            return per_distinct(ends, ["end"], _ends).select(
                time=pl.col("clock") + pl.col("shift"), offset="offset"
            )
    return _EMPTY.clear(len(text))


def _ends(ends: pl.DataFrame) -> pl.DataFrame:
    """The `offset` of each timestamp's ending, and the seconds to `shift` its clock by."""
    parts = pl.col("end").str.extract_groups(_COMMON_END).struct
    offset = _offset(parts["zone"])
    shift = parts["fraction"].cast(pl.Float64).fill_null(0) - offset.fill_null(0)
    return ends.select(
        shift=pl.when(pl.col("end").str.contains(_COMMON_END)).then(shift), offset=offset
    )


def _offset(zone: pl.Expr) -> pl.Expr:
    number = zone.str.replace(":", "", literal=True).cast(pl.Int32, strict=False)
    hhmm = pl.when(zone.str.len_bytes() <= 3).then(number * 100).otherwise(number)
    return (hhmm.sign() * (hhmm.abs() // 100 * 3600 + hhmm.abs() % 100 * 60)).cast(pl.Float64)


def _numeric(text: pl.Series) -> pl.DataFrame:
    """Seconds or finer since 1970, a spreadsheet's days, or digits run together as in 20240131."""
    values = numbers(text.set(text.str.contains(r"[:/]").fill_null(False), None))
    known = values.drop_nulls()
    if known.is_between(_SPREADSHEET_DAYS, 3 * _SPREADSHEET_DAYS).all() and (
        text.str.contains(r"^\d+[.,]\d{5}").any()
    ):
        values = ((values - _SPREADSHEET_DAYS) * DAY).round(3)
    value, digits = pl.lit(values), pl.lit(text)
    packed = digits.str.extract(r"^((?:199|20[0-9])[0-9]{5}(?:T?[0-9]{2,6})?)Z?$")
    packed = packed.str.replace("T", "").str.pad_end(14, "0")
    scale = 1000 ** ((value.abs().clip(1e9).log10() - 8) // 3)
    time = pl.coalesce(
        packed.str.to_datetime("%Y%m%d%H%M%S", strict=False).dt.epoch("s"),
        pl.when(value.abs() < 1e19).then(value / scale),
    )
    return pl.select(time=time, offset=pl.lit(None, pl.Float64))


def _general(text: pl.Series, date_order: str | None) -> pl.DataFrame:
    """Any date with a clock or without. Only the distinct dates are read one by one."""
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    around = pl.col("before") + " " + pl.col("after")
    parts = parts.with_columns(date=pl.coalesce(around, text.str.strip_chars()).str.to_lowercase())
    dates = parts["date"].drop_nulls().unique(maintain_order=True).to_list()
    zones = {date: _named_zone(date) for date in dates}
    hour, half = pl.col("hour").cast(pl.Int32), pl.col("half").str.to_lowercase().str.head(1)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    minute = pl.col("minute").cast(pl.Int32)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    clock = (hour * 3600 + minute * 60 + second).fill_null(0)
    date = pl.col("date")
    offset = _offset(pl.col("zone")).fill_null(date.replace_strict(zones, return_dtype=pl.Float64))
    day = date.replace_strict(_days(dates, date_order), return_dtype=pl.Float64)
    real = ((hour <= 24) & (minute < 60) & (second < 61)).fill_null(True)
    return parts.select(time=pl.when(real).then(day + clock - offset.fill_null(0)), offset=offset)


def _named_zone(date: str) -> float | None:
    return next((_ZONES[word] * 3600.0 for word in date.split() if word in _ZONES), None)


def _days(dates: list[str], date_order: str | None) -> dict[str, float | None]:
    """Each date's midnight. Whether the day or the month comes first is settled for all at once."""
    readings = {order: {date: _day(date, order) for date in dates} for order in ("dmy", "mdy")}
    if date_order:
        return readings[date_order]
    dmy, mdy = readings.values()
    if (unread := list(dmy.values()).count(None)) != (other := list(mdy.values()).count(None)):
        return dmy if unread < other else mdy
    if ambiguous := [date for date in dates if dmy[date] != mdy[date]]:
        raise SemwumError(
            f"The date {ambiguous[0].strip()[:40]!r} could have its day or its month first. "
            "Give `date_order=dmy` or `date_order=mdy`."
        )
    return dmy


def _day(date: str, order: str) -> float | None:
    if date == " ":  # a clock alone
        return 0
    fields = re.findall(r"\d+", date[:60])
    words = re.findall(r"[^\W\d]{3,}", date[:60])
    named = [
        m for word in words if (m := _MONTH_NUMBERS.get(word[:4], _MONTH_NUMBERS.get(word[:3])))
    ]
    if named and len(fields) == 2:
        fields.insert(1, str(named[-1]))  # the last, since a weekday may start like a month
        order = "dmy"
    if len(fields) != 3:
        return None
    if len(fields[0]) == 4:
        year, month, day = map(int, fields)
    elif order == "dmy" or re.search(r"\d\. ?\d+\. ?\d", date):  # with dots, the day is first
        day, month, year = map(int, fields)
    else:
        month, day, year = map(int, fields)
    year += 0 if year > 99 else 1900 if year >= 70 else 2000
    try:
        return datetime(year, month, day, tzinfo=UTC).timestamp()
    except (ValueError, OverflowError):
        return None
