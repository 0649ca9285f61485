"""Reading a folder: its figures, rows and people's labels. Nothing here runs a model."""
