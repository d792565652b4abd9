"""`geon-lab download`: fetch a public data set. It only adds files, and replaces none."""

from geon_lab.sensors.downloads import download


def run(name: str) -> None:
    """Fetch the data set, unless it is there already, and say where it is."""
    print(f"{name} is in {download(name)}")
