"""Mulan's label file: the labels' names, nested if they form a hierarchy."""

from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from mlrules.base import limits
from mlrules.base.errors import InputError, place
from mlrules.reading.content import read_bytes


def read_label_xml(path: Path) -> tuple[list[str], dict[str, str]]:
    """The labels' names, and the parent of each nested one."""
    with place(path):
        data = read_bytes(path, limits.XML_BYTES)
        try:
            root = ElementTree.fromstring(data.lstrip())
        except DefusedXmlException:
            raise InputError("defines XML entities, which are not accepted; write the names out") from None
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(
                f"is not valid XML ({error}); correct it, and save it in the encoding that it declares"
            ) from None
        parents = _parents(root)
        if not parents:
            raise InputError('lists no labels; add <label name="..."/> elements')
        return list(parents), {name: parent for name, parent in parents.items() if parent}


def _parents(root: Element) -> dict[str, str]:
    """Each label in the file's order, with its parent, which is "" at the top."""
    parents: dict[str, str] = {}
    pending = [(element, "", 1) for element in reversed(root)]
    while pending:
        element, parent, depth = pending.pop()
        limits.check(depth, limits.NESTING, "levels of nesting")
        name = element.get("name")
        _namespace, _, tag = element.tag.rpartition("}")
        if tag.lower() != "label" or not name:
            raise InputError('expected only <label name="..."> elements inside <labels>')
        if name in parents:
            raise InputError(f"lists the label {name!r} twice")
        parents[name] = parent
        pending.extend((child, name, depth + 1) for child in reversed(element))
    return parents
