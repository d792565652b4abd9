"""How this folder's stages are rebuilt from a file of format 1, where they have changed since."""

from geon_lab.storage import Migration

FROM_FORMAT_1: dict[str, Migration] = {}
