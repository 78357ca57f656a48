"""YAML without its traps: `1e-3` is a number, `no` is text, `010` is ten, and no key stands twice."""

import re
from typing import Any

import yaml

from mlrules.base import limits
from mlrules.base.errors import InputError


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        limits.check(self.depth, limits.NESTING, "levels of nesting")
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.MappingNode):
            keys = set()
            for key, _ in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(f"line {key.start_mark.line + 1}: a key must be a plain name")
                if key.value in keys:
                    raise InputError(f"line {key.start_mark.line + 1}: duplicate key {key.value!r}; keep one")
                keys.add(key.value)
        return node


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
    try:
        # Pasting from a web page turns the spaces that YAML relies on into non-breaking ones.
        loader = _Loader(re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda gap: gap[0].replace("\xa0", " "), text))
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


def _check_expansion(root: yaml.Node) -> None:
    """Aliases of aliases grow exponentially, so count what they stand for before building it."""
    pending, n_values = [(root, 1)], 1
    while pending:
        node, depth = pending.pop()
        if not isinstance(node, yaml.ScalarNode):
            children = node.value if isinstance(node, yaml.SequenceNode) else [v for _, v in node.value]
            n_values += len(children)
            limits.check(n_values, limits.CONFIG_VALUES, "values once aliases are expanded")
            limits.check(depth, limits.NESTING, "levels of nesting")
            pending.extend((child, depth + 1) for child in children)
