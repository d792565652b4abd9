"""JSON, YAML, XML, ``key,value`` lines and headed tables, as one list of named values."""

import csv
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np

from geon_lab.errors import InputError
from geon_lab.sensors.formats.text_tables import parse_table

# The keys that lead to a value, and the value: a float, an array of floats or a word.
NamedValue = tuple[tuple[str, ...], Any]

_MATRIX_KEYS = {"rows", "cols", "dt", "type_id", "data"}  # how ROS and OpenCV wrap a matrix
_FX_LINE = re.compile(r'^[ "]*\w*fx\w*[ "]*([,;\t= ])[ "]*\.?\d', re.M | re.I)
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0", "none": "", "null": ""}


def named_values(content: str) -> list[NamedValue]:
    """Read a camera file's text. Bare numbers have no keys."""
    # A section is a tuple of (key, value) pairs, because a dictionary would hide a repeated key.
    if content.lstrip().startswith("<"):
        tree = _from_xml(ElementTree.fromstring(content.strip()))
    elif re.search(r'^[\[{][\s\[{]*"', content.lstrip(), re.M):
        tree = json.loads(content, object_pairs_hook=tuple)
    elif re.fullmatch(r"\s*\[[-+.,\s\deE\[\]]+", content):
        tree = content
    elif line := _FX_LINE.search(content):
        tree = tuple(_from_lines(content, line[1]))
    elif re.search(r"^[ {']*[\w.']+ *:( *[{\[\d]|\s*-)", content, re.M):  # a key with numbers
        tree = _load_yaml(content)
    else:
        tree = _from_table(content)
    return list(_leaves(tree, ()))


def _leaves(node: Any, path: tuple[str, ...]) -> Iterator[NamedValue]:
    if isinstance(node, tuple):
        is_matrix = {key for key, _ in node} <= _MATRIX_KEYS
        for key, value in node:
            if key == "data" or not is_matrix:
                yield from _leaves(value, path if is_matrix else (*path, *key.split(".")))
    elif node is not None:
        cells = node
        if isinstance(node, str):
            cells = re.findall(r"[^,\s\[\]]+", _TRUTHS.get(node.strip().lower(), node))
        try:
            numbers = np.array(cells, dtype=float).ravel()
        except ValueError:
            if isinstance(node, str):
                yield path, node.strip(' "\n')
            else:
                for k, item in enumerate(node):
                    yield from _leaves(item, (*path, f"item{k}"))
        else:
            if numbers.size:
                yield path, numbers if numbers.size > 1 else numbers.item()


def _from_xml(element: ElementTree.Element) -> Any:
    if len(element) == 0 and element.text:
        return element.text
    return (*element.attrib.items(), *((child.tag, _from_xml(child)) for child in element))


def _load_yaml(content: str) -> Any:
    import yaml  # type: ignore[import-untyped]

    def tree(node: yaml.Node) -> Any:  # from the nodes alone, so no tag makes an object
        if isinstance(node, yaml.MappingNode):
            return tuple((str(key.value), tree(value)) for key, value in node.value)
        return [*map(tree, node.value)] if isinstance(node, yaml.SequenceNode) else node.value

    # OpenCV's dialect starts with %YAML:1.0, and needs no space after a key's colon.
    content = re.sub(r"^( *[\w.]+):", r"\1: ", re.sub(r"%YAML.*", "", content), flags=re.M)
    try:  # a ROS topic repeats its message, and the last may be cut short
        documents = [*map(tree, itertools.islice(yaml.compose_all(content, yaml.BaseLoader), 2))]
    except yaml.YAMLError as error:
        raise InputError(" ".join(str(error).split())) from None
    return sum(documents, ()) if isinstance(documents[-1], tuple) else documents[0]


def _from_lines(content: str, mark: str) -> Iterator[tuple[str, str]]:
    for row in csv.reader(content.splitlines(), delimiter=mark, skipinitialspace=True):
        key, *cells = [cell.strip() for cell in row] or [""]
        if re.match(r"[-+.\[]*\d", key):
            raise InputError(f"the numbers from {key[:20]} on have no name")
        if not key.startswith("#"):
            value = " ".join(re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", cell) for cell in cells)
            yield key, re.sub(r"(?<=\d) +[^-+.\d\s].*", "", value)  # less a remark after numbers


def _from_table(content: str) -> Any:
    """Return each row under the header's names, or bare numbers if there is no header."""
    values, headings = parse_table(re.sub(r"\[|\],?", "", content).splitlines())
    rows = values[~np.isnan(values).all(axis=1)]
    rows = rows.T if rows.shape[1] == 1 else rows
    for _, heading in headings:
        names = re.sub(r"\(.*?\)|.*:|[#%]", "", heading).strip(" ")
        is_delimited = re.search(r"[,;\t]", names)
        cells = re.split(r"[,;\t]" if is_delimited else " +", names)
        has_focal = re.search(r"(?<![a-z])(f_?[xu]|focal)", heading, re.I)
        is_header = has_focal or (is_delimited and all(cells) and len(rows) == 1)
        if is_header and len(cells) == rows.shape[1] > 3:
            return [tuple(zip(cells, row, strict=True)) for row in rows]
        if (has_focal and values.size < 9) or re.search(r"(?i)distor|fisheye|\bk1", heading):
            raise InputError(f"the line {heading[:40]!r} does not name each of the numbers")
    return values[~np.isnan(values)].tolist()
