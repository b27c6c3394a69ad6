"""The order of the package's layers, as docs/architecture.md gives it, read from the import statements."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import ambient_gaze

PACKAGE = Path(ambient_gaze.__file__).parent
# From the bottom up. A module belongs to the longest name here that it starts with.
LAYERS = [
    *("arrays", "errors", "settings", "limits", "yaml_files", "safe_files", "background", "progress", "models"),
    *("geometry", "datatypes"),
    *("eyes", "head", "labels", "gaze", "saliency", "attention"),
    "pipeline",
    *("files", "drawing", "desktop", "evaluation", "sample", "bringup"),
    *("ros.wire", "ros.runtime", "ros.parts", "ros.nodes", "ros"),
    "cli",
]
ROS_PACKAGES = ("rclpy", "cv_bridge", "tf2_ros", "launch", "launch_ros", "ament_index_python")
FILES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
}


def imports_of(file):
    """Also those inside functions, and those for the type checker alone."""
    for statement in ast.walk(ast.parse(file.read_text())):
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            assert not statement.level, f"{file} has a relative import, which these tests cannot follow"
            for alias in statement.names:
                member = f"{statement.module}.{alias.name}"
                yield member if member in FILES else statement.module


IMPORTS = {module: set(imports_of(file)) for module, file in FILES.items()}


def height_of(module):
    if module == "ambient_gaze":
        return len(LAYERS)
    layers = [layer for layer in LAYERS if f"{module}.".startswith(f"ambient_gaze.{layer}.")]
    assert layers, f"{module} is in no layer: give it a place in LAYERS and in docs/architecture.md"
    return LAYERS.index(max(layers, key=len))


def is_ros(module):
    package = module.partition(".")[0]
    return package in ROS_PACKAGES or package.endswith(("_msgs", "_srvs", "_interfaces"))


def test_no_import_runs_upward():
    pairs = [(module, imported) for module in FILES for imported in IMPORTS[module] & FILES.keys()]
    assert pairs
    assert [(module, imported) for module, imported in pairs if height_of(imported) > height_of(module)] == []


def test_no_imports_run_in_a_circle():
    order = TopologicalSorter({module: IMPORTS[module] & FILES.keys() for module in FILES}).static_order()
    assert set(order) == FILES.keys()  # a circle raises CycleError, which names it


def test_only_the_ros_folder_imports_ros():
    importers = [module for module in FILES if any(map(is_ros, IMPORTS[module]))]
    assert {module.split(".")[1] for module in importers} == {"ros"}


def test_the_nodes_folder_holds_the_executables_and_nothing_else():
    from ambient_gaze.bringup.catalogue import NODES

    assert {file.stem for file in (PACKAGE / "ros" / "nodes").glob("*.py")} == {"__init__", *NODES}
