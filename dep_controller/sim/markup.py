"""Writing the XML of model files."""

import xml.etree.ElementTree as ET

import numpy as np

from dep_controller.arrays import Array


def words(value: object) -> str:
    """Text as it is, and numbers with spaces between them."""
    if isinstance(value, str):
        return value
    return " ".join(f"{number + 0.0:.12g}" for number in np.asarray(value, float).ravel())


def add(parent: ET.Element, tag: str, /, **attributes: object) -> ET.Element:
    """A new child with attributes."""
    return ET.SubElement(parent, tag, {key: words(value) for key, value in attributes.items()})


def fill(parent: ET.Element, /, **children: object) -> ET.Element:
    """Give `parent` a child for each keyword. A dictionary nests."""
    for tag, value in children.items():
        if isinstance(value, dict):
            fill(add(parent, tag), **value)
        else:
            add(parent, tag).text = words(value)
    return parent


def moments(inertia: Array) -> dict[str, float]:
    """The entries of an inertia matrix, under the names that URDF and SDF share."""
    return {f"i{'xyz'[i]}{'xyz'[j]}": inertia[i, j] for i in range(3) for j in range(i, 3)}


def document(root: ET.Element) -> str:
    """The text of the file."""
    ET.indent(root)
    return f'<?xml version="1.0"?>\n{ET.tostring(root, encoding="unicode")}\n'
