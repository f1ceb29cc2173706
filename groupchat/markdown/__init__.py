"""Reading and writing Markdown in linear time."""
