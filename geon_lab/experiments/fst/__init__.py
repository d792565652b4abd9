"""The FST paper's experiment on machined parts, and scores on turntable photographs."""
