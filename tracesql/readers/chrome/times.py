"""The two ways in which the parse turns `ts` and `dur` into exact nanoseconds."""

from typing import NamedTuple

from tracesql.readers.chrome.layout import Layout

TOO_WIDE = "a time is too large for a double"
# Below this, a double is within 0.49 ns of a time in microseconds. Kineto's have been below it since 2024.
_DOUBLE_US = 2**43


class Times(NamedTuple):
    """The types that the fields are parsed as, and the SQL that makes nanoseconds of them."""

    ts_type: str
    dur_type: str
    ts_ns: str
    dur_ns: str


def suit_doubles(layout: Layout) -> bool:
    return layout.first_time < _DOUBLE_US and layout.decimals <= 3


def doubles() -> Times:
    """A tenth quicker than `decimals`. The parse fails with `TOO_WIDE` where it would lose a nanosecond."""

    def ns(us: str) -> str:
        return f"""case when abs({us}) >= {_DOUBLE_US} then error('{TOO_WIDE}')
            else trunc({us})::bigint * 1000 + (({us} - trunc({us})) * 1000)::bigint end"""

    return Times("DOUBLE", "DOUBLE", ns("ts"), ns("dur"))


def decimals(layout: Layout) -> Times:
    unit = 1 if layout.in_nanoseconds else 1000
    near = min(layout.first_time, 2**62 // unit)
    return Times(
        "DECIMAL(38,3)",
        "DECIMAL(18,3)",
        # Near a known time the arithmetic fits 64 bits, which is many times faster.
        f"""coalesce((try_cast(ts - {near} as decimal(15, 3)) * {unit})::bigint + {near}::bigint * {unit},
            try((ts * {unit})::bigint))""",
        f"""coalesce((try_cast(dur as decimal(15, 3)) * {unit})::bigint,
            (dur::decimal(38, 3) * {unit})::bigint)""",
    )
