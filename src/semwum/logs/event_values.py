"""What each event in a table is worth, such as an order's revenue."""

import polars as pl

from semwum.logs.exports import as_json
from semwum.tables import find_columns, numbers, tidy

# The first that an event has is its value.
_AMOUNTS = [
    *("revenue", "purchase_revenue", "revenue_reporting_amount", "tr_total", "order_total"),
    *("total_price", "total", "event_value", "value", "amount"),
]
_PROPERTIES = ["ecommerce", "event_data", "properties", "props", "event_params", "params", "data"]
# Where a key's number is in a JSON object, or in a list of Google Analytics' parameters.
_PATHS = [
    *("$.value['{}']", "$.value['{}'].amount", "$.value['${}']"),
    *(f"$..[?(@.key=='{{}}')].value.{kind}_value" for kind in ("double", "float", "int")),
]


def event_values(table: pl.DataFrame, is_event: pl.Series) -> pl.Series:
    """Each event's amount, from a column such as `revenue` or such a key of its properties."""
    events = table.filter(is_event)
    wanted = {name: [f"{holder}.{name}" for holder in _PROPERTIES] for name in _AMOUNTS}
    columns = find_columns(events.columns, wanted | {holder: [] for holder in _PROPERTIES})
    cells = {name: events.to_series(at) for name, at in columns.items()}
    texts = [as_json(cells[holder]) for holder in _PROPERTIES if holder in cells]
    values = pl.Series("value", dtype=pl.Float64).clear(len(events))
    for name in _AMOUNTS:
        found = [tidy(cells[name])] if name in cells and not cells[name].dtype.is_nested() else []
        for text in texts:
            if text.str.contains(f'{name}":|"key": ?"{name}"').any():
                found += [text.str.json_path_match(path.format(name)) for path in _PATHS]
        for spelled in found:
            values = values.fill_null(numbers(spelled.cast(pl.String).str.strip_chars("$€£¥ ")))
    return values.clear(len(table)).scatter(is_event.arg_true(), values)
