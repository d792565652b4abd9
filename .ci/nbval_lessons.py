"""A pytest plugin that has nbval run the lessons as `geon-lab reproduce` does."""

import os

from geon_lab.commands.runner.execute import BATCH_ENVIRONMENT
from geon_lab.course.index import STRICT_VARIABLE

os.environ.update(BATCH_ENVIRONMENT | {STRICT_VARIABLE: "full"})  # the kernels inherit these


def pytest_collection_modifyitems(items):
    for item in items:
        item.parent.skip_compare += ("application/vnd.plotly.v1+json",)  # a picture, like a PNG
        if "third-party" in item.cell.metadata.get("tags", ()):  # its outputs are not committed
            item.options["check"] = False
