from typing import Any

import _target

_python = _target.interpreter()
_variables = {
    "EXT_SUFFIX": _python.extension_suffixes[0],
    "SOABI": _python.extension_suffixes[0].removeprefix(".").removesuffix(".so"),
    "SHLIB_SUFFIX": ".so",
    "Py_GIL_DISABLED": int("t" in _python.abi_flags),
    "prefix": _python.prefix,
}
_site = [folder for folder in _python.site_folders if folder.startswith(_python.prefix + "/lib")]
_paths = {
    "stdlib": _python.standard_folders[0],
    "purelib": _site[0],
    "platlib": _site[0],
    "scripts": _target.join(_python.prefix, "bin"),
    "data": _python.prefix,
}
# Both have other entries.
_variables.update(_target.unknown())
_paths.update(_target.unknown())

get_config_var = _variables.get


def get_config_vars(*names: str) -> Any:
    return [_variables[name] for name in names] if names else _variables


def get_paths(scheme: Any = None, *args: Any, **options: Any) -> Any:
    return _paths if scheme is None else _target.unknown()


def get_path(name: str, scheme: Any = None, *args: Any, **options: Any) -> Any:
    return get_paths(scheme)[name]


def get_platform() -> Any:
    return "linux-" + _python.machine
