"""YAML without its traps.

`1e-3` is a number, `no` is text, `010` is ten, and no key stands twice.
"""

import re
from typing import Any

import yaml

from mlrules.base import limits
from mlrules.base.errors import InputError


class _Loader(yaml.SafeLoader):
    """PyYAML's safe loader with fewer implicit types, a limit on nesting, and checked keys."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        limits.check(self.depth, limits.NESTING, "levels of nesting")
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.MappingNode):
            _check_keys(node)
        return node


def _check_keys(mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"line {line}: a key must be a plain name")
        if key.value in seen:
            raise InputError(f"line {line}: duplicate key {key.value!r}; keep one")
        seen.add(key.value)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|None|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]{1,100}",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", lambda loader, node: int(node.value))


def parse_yaml(text: str) -> Any:
    """The document as dictionaries, lists and plain values; None if it is empty."""
    try:
        loader = _Loader(_with_plain_spaces(text))
        root = loader.get_single_node()
        if root is None:
            return None
        _check_expansion(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{line}not valid YAML: {error.problem}{hint}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:  # Also a wrong explicit !!tag.
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _with_plain_spaces(text: str) -> str:
    """Pasting from a web page turns the spaces that YAML relies on into non-breaking ones."""
    return re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda gap: gap[0].replace("\xa0", " "), text)


def _check_expansion(root: yaml.Node) -> None:
    """Aliases of aliases grow exponentially, so count what they stand for before building it."""
    pending = [(root, 1)]
    n_values = 1
    while pending:
        node, depth = pending.pop()
        if isinstance(node, yaml.ScalarNode):
            continue
        children = node.value
        if isinstance(node, yaml.MappingNode):
            children = [value for _, value in node.value]
        n_values += len(children)
        limits.check(n_values, limits.CONFIG_VALUES, "values once aliases are expanded")
        limits.check(depth, limits.NESTING, "levels of nesting")
        pending.extend((child, depth + 1) for child in children)
