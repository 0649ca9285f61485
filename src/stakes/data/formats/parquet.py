"""Parquet, which needs the extra `data`."""

from collections.abc import Iterator
from typing import Any

from stakes.data import limits
from stakes.data.formats.records import from_records
from stakes.data.problems import RowPlace, shown
from stakes.data.table import DataTable
from stakes.errors import InputError, input_error


def missing_extra(name: str) -> InputError:
    return input_error(
        'Reading {name} needs the extra "data". Add its packages where Stakes is installed: pip'
        ' install "huggingface-hub>=1.0" "pyarrow>=16"',
        name=name,
    )


def read_parquet(name: str, data: bytes) -> DataTable:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise missing_extra(name) from None
    try:
        file = parquet.ParquetFile(pyarrow.BufferReader(data))
        metadata = file.metadata
        limits.check_rows(metadata.num_rows, name)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        limits.check_size(sum(group.total_byte_size for group in groups), name)
        # A scan reports damage that would abort the process if a chunk were asked about first.
        file.scan_contents()
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        limits.check_cells(sum(chunk.num_values for chunk in chunks), name)
        rows = enumerate(_rows(file, name), 1)
        return from_records(name, ((RowPlace(name, number), row) for number, row in rows))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise input_error(
            "{name} is not a Parquet file that can be read: {cause}.",
            name=name,
            cause=shown(error, 120),
        ) from None


def _rows(file: Any, name: str) -> Iterator[dict[str, Any]]:
    columns = [column for column in file.schema_arrow.names if column != "__index_level_0__"]
    size = 0
    # A value that is stored once may stand in every row, so the true size shows only in reading.
    for batch in file.iter_batches(batch_size=256, columns=columns, use_threads=False):
        size += batch.nbytes
        limits.check_size(size, name)
        yield from batch.to_pylist()
