import importlib.machinery as machinery
from typing import Any

import _target


class LazyLoader:
    """Its module is run when it is first used, which is taken to be after the import."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def exec_module(self, module: Any) -> None:
        vars(module).update(_target.unknown())


def find_spec(name: str, package: Any = None) -> Any:
    if name.startswith("."):
        name = package + name
    parent = name.rpartition(".")[0]
    return machinery.PathFinder.find_spec(name, _target.import_module(parent).__path__ if parent else None)


def spec_from_loader(name: str, loader: Any, **details: Any) -> Any:
    return machinery.ModuleSpec(name, loader, origin=getattr(loader, "path", None))


def spec_from_file_location(name: str, location: Any = None, *, loader: Any = None, **details: Any) -> Any:
    path = _target.path(location)
    if loader is None:
        loader = (machinery.SourceFileLoader if path.endswith(".py") else machinery.ExtensionFileLoader)(
            name, path
        )
    spec = machinery.ModuleSpec(name, loader, origin=path)
    if path.endswith("/__init__.py"):
        spec.submodule_search_locations = [path.rpartition("/")[0]]
    return spec


def module_from_spec(spec: Any) -> Any:
    if isinstance(spec.loader, machinery.ExtensionFileLoader):
        return spec.loader.create_module(spec)
    module = _target.new_module(spec.name)
    module.__file__ = spec.origin
    if spec.submodule_search_locations is not None:
        module.__path__ = spec.submodule_search_locations
        module.__package__ = spec.name
    return module
