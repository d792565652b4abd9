"""Solids, cameras and range images: the nouns that every other folder shares."""
