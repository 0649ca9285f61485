"""A local page on which a person answers questions about texts, one task at a time."""

from stakes.report.review.server import serve
from stakes.report.review.tasks import FormChoice, FormQuestion, Panel, Task

__all__ = ["FormChoice", "FormQuestion", "Panel", "Task", "serve"]
