"""Tables of figures on standard output."""

from collections.abc import Iterable, Sequence

from skyspeck.cli.console import results


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column names the row. Integers get thousands marks, and floats one decimal."""
    from rich.table import Column, Table

    columns = (Column(header, justify="right", no_wrap=True) for header in headers[1:])
    table = Table(Column(headers[0], min_width=14, overflow="fold"), *columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(format(cell, {int: ",", float: ",.1f"}.get(type(cell), "")) for cell in row))
    results.print(table)
    results.print()
