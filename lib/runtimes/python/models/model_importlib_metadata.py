import pathlib
from typing import Any

import _target


class PackageNotFoundError(ModuleNotFoundError): ...


class _File(pathlib.Path):
    def locate(self) -> Any:
        return self


class _Distribution:
    def __init__(self, version: str, metadata: str, libraries: list[str]) -> None:
        self.version = version
        self._site = pathlib.Path(metadata).parent
        self._libraries = libraries

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    @property
    def files(self) -> Any:
        return [*map(_File, self._libraries), *_target.unknown()]

    def locate_file(self, path: Any) -> Any:
        return self._site / path


def distribution(distribution_name: str) -> _Distribution:
    found = _target.distribution(distribution_name)
    if found is None:
        raise PackageNotFoundError(f"No package metadata was found for {distribution_name}")
    return _Distribution(*found)


def version(distribution_name: str) -> str:
    return distribution(distribution_name).version


def files(distribution_name: str) -> Any:
    return distribution(distribution_name).files
