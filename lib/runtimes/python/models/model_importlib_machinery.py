from typing import Any

import _target

SOURCE_SUFFIXES = [".py"]
BYTECODE_SUFFIXES = [".pyc"]
EXTENSION_SUFFIXES = _target.interpreter().extension_suffixes


class ModuleSpec:
    def __init__(self, name: str, loader: Any, *, origin: Any = None, **details: Any) -> None:
        self.name = name
        self.loader = loader
        self.origin = origin
        self.submodule_search_locations: Any = None

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


class SourceFileLoader:
    def __init__(self, name: str, path: Any) -> None:
        self.name = name
        self.path = path

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def create_module(self, spec: Any) -> Any:
        module = _target.new_module(self.name)
        module.__file__ = _target.path(self.path)
        return module

    def exec_module(self, module: Any) -> None:
        _target.run_file(module, self.path)

    def load_module(self, name: Any = None) -> Any:
        module = _target.modules()[self.name] = self.create_module(None)
        self.exec_module(module)
        return module


class ExtensionFileLoader(SourceFileLoader):
    def create_module(self, spec: Any) -> Any:
        module = super().create_module(spec)
        _target.run_file(module, self.path)
        return module

    def exec_module(self, module: Any) -> None: ...


class PathFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        found = _target.find_module(name, path)
        if found is None:
            return None
        file, folders = found
        loader = SourceFileLoader if file is None or file.endswith(".py") else ExtensionFileLoader
        spec = ModuleSpec(name, loader(name, file), origin=file)
        spec.submodule_search_locations = folders or None
        return spec


class FileFinder:
    def __init__(self, path: Any, *loaders: Any) -> None:
        self.path = _target.path(path)

    def find_spec(self, name: str, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self.path])
