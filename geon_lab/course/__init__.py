"""Running the lessons: figures, exercises, handouts and the book."""
