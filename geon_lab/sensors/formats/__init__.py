"""One reader a file format. `range_files` picks the reader, and makes an image of its array."""
