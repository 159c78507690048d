"""The HTML page, which is built from the files that results were saved in."""
