"""No files import each other in a circle. Imports inside functions count too."""

import graphlib

import grimp


def test_the_imports_have_no_circle():
    graph = grimp.build_graph("cosmotension", cache_dir=None)
    assert len(graph.modules) > 100
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # which raises, and names the circle
