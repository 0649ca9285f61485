"""Files as people save them, read into typed items."""

from stakes.data.formats.sources import read_table
from stakes.data.formats.write import write_csv
from stakes.data.items.dataset import Dataset, read_items
from stakes.data.problems import refuse_rows
from stakes.data.questions import Question
from stakes.data.replies import SavedReply, read_replies
from stakes.data.table import DataTable

__all__ = [
    "DataTable",
    "Dataset",
    "Question",
    "SavedReply",
    "read_items",
    "read_replies",
    "read_table",
    "refuse_rows",
    "write_csv",
]
