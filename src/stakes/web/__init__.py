"""A local page on which a person answers questions about texts, one task at a time."""

from stakes.web.server import page_language, serve
from stakes.web.tasks import FormChoice, FormQuestion, Panel, Task

__all__ = ["FormChoice", "FormQuestion", "Panel", "Task", "page_language", "serve"]
