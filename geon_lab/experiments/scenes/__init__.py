"""Object models of whole scenes: the training recipe, the labelled sets and their scores."""
