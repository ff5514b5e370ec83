"""Imports run one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "tprd_cli"
LAYERS = [
    {"errors", "notes", "wording"},
    {"files"},
    {"core"},
    {"stream"},
    {"reading"},
    {"datasets"},
    {"encoding"},
    {"evaluation", "campaign"},
    {"report"},
    {"model"},
    {"api"},
    {"comparison", "replication"},
    {"cli", "estimators"},
]
MODULES = [path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("layer", sorted({layer_of(path) for path in MODULES}))
def test_a_layer_imports_only_lower_ones(layer):
    height = next(place for place, names in enumerate(LAYERS) if layer in names)
    allowed = {layer, "__version__"}.union(*LAYERS[:height])
    paths = [path for path in MODULES if layer_of(path) == layer]
    used = {name[1] for path in paths for name in imports(path) if name[0] == "tprd_cli"}
    assert used <= allowed


def test_the_maths_knows_no_files_tables_or_commands():
    paths = [path for path in MODULES if layer_of(path) in ("core", "stream")]
    used = {name[0] for path in paths for name in imports(path)}
    assert "scipy" in used
    assert not used & {"click", "matplotlib", "os", "pandas", "pathlib", "sklearn", "sys"}
