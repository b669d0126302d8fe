"""The folders' import rules."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest

MAY_IMPORT = {
    "configs": set(),
    "stream": {"configs"},
    "models": {"configs"},
    "export": {"configs", "models", "stream"},
    "eval": {"configs", "models", "stream", "export"},
    "cli": {"configs", "models", "stream", "export", "eval"},
}
TRAINING_ONLY = {"torch", "torchvision", "sklearn", "safetensors", "onnx", "onnxscript"}


def imports(root, folder):
    """Each file with the full name of each thing that it imports, wherever in the file."""
    for path in (root / folder).rglob("*.py"):
        package = ".".join(("rhexis", *path.relative_to(root).parent.parts))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((path.name, [*module.split("."), alias.name]) for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(root, folder):
    found = list(imports(root, folder))
    allowed = MAY_IMPORT[folder] | {folder}
    assert found
    assert [(file, name) for file, name in found if name[0] == "rhexis" and name[1] not in allowed] == []


@pytest.mark.parametrize("folder", ["configs", "stream", "cli"])
def test_the_run_time_imports_no_training_library_and_no_pickle(root, folder):
    assert [(file, name) for file, name in imports(root, folder) if name[0] in TRAINING_ONLY | {"pickle"}] == []


def test_no_module_is_a_junk_drawer(root):
    names = {path.stem for folder in MAY_IMPORT for path in (root / folder).rglob("*")}
    assert not names & {"utils", "common", "helpers"}


def test_help_loads_no_heavy_library():
    code = "import sys, rhexis.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "av", "pydantic", "onnxruntime", "torch"}


def test_the_archive_and_the_debrief_need_no_training_library():
    modules = "archive.jobs", "archive.server", "debrief.report", "debrief.trend"
    code = f"import sys, {', '.join(f'rhexis.eval.{module}' for module in modules)}; print(*sys.modules)"
    assert not set(subprocess.check_output([sys.executable, "-c", code], text=True).split()) & TRAINING_ONLY
