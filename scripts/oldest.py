"""Print pip constraints that hold each library at its lower bound in pyproject.toml."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def pin(text: str) -> str:
    """`dask[distributed]>=2024.11` becomes `dask==2024.11`, as a constraint cannot have extras."""
    requirement = Requirement(text)
    for specifier in requirement.specifier:
        if specifier.operator == ">=":
            return f"{requirement.name}=={specifier.version}"
    raise SystemExit(f"pyproject.toml: {text!r} has no lower bound; give it one with >=")


def main() -> None:
    path = Path(__file__).parents[1] / "pyproject.toml"
    project = tomllib.loads(path.read_text(encoding="utf-8"))["project"]
    requirements = list(project["dependencies"])
    for extra, needed in project["optional-dependencies"].items():
        # Users never install the tools of development, so we promise nothing about them.
        if extra != "dev":
            requirements += needed
    for text in requirements:
        print(pin(text))


if __name__ == "__main__":
    main()
