from typing import Any

import _target


class _BuiltInModules:
    def __contains__(self, name: str) -> Any:
        return name == "posix" or (name not in ("nt", "__pypy__", "java") and _target.unknown())


class _Implementation:
    name = "cpython"

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


_python = _target.interpreter()
# The rest of its names, in any release.
_OTHERS = (
    "activate_stack_trampoline addaudithook api_version audit breakpointhook call_tracing copyright "
    "deactivate_stack_trampoline displayhook dont_write_bytecode exc_info excepthook exception flags "
    "float_info float_repr_style get_asyncgen_hooks get_coroutine_origin_tracking_depth "
    "get_int_max_str_digits getallocatedblocks getdefaultencoding getfilesystemencodeerrors getprofile "
    "getrecursionlimit getrefcount getsizeof getswitchinterval gettrace getunicodeinternedsize hash_info "
    "int_info is_finalizing is_remote_debug_enabled is_stack_trampoline_active maxunicode monitoring "
    "orig_argv path_hooks path_importer_cache platlibdir pycache_prefix remote_exec set_asyncgen_hooks "
    "set_coroutine_origin_tracking_depth set_int_max_str_digits setprofile setrecursionlimit "
    "setswitchinterval settrace stderr stdin stdlib_module_names stdout thread_info unraisablehook "
    "warnoptions byteorder _base_executable _current_frames _framework _getframemodulename _git _home "
    "_is_gil_enabled _jit _stdlib_dir _xoptions"
)
_dlopen_flags = 2

platform = "linux"
implementation = _Implementation()
builtin_module_names = _BuiltInModules()
version_info = _python.version
version = f"3.{version_info[1]}.{_target.unknown()}"
hexversion = 3 << 24 | version_info[1] << 16 | version_info[2] << 8 | 0xF0
maxsize = 0x7FFFFFFFFFFFFFFF if "64" in _python.machine or _python.machine == "s390x" else 0x7FFFFFFF
prefix = exec_prefix = _python.prefix
base_prefix = base_exec_prefix = _python.base_prefix
executable = _python.executable
abiflags = _python.abi_flags
argv = ["-c", *_target.unknown()]
path = _python.search_path
modules = _target.modules()
meta_path = [_target.something()]


class _Frame:
    def __init__(self, names: Any) -> None:
        self.f_globals = names
        self.f_code = self
        self.co_filename = names["__file__"]

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


def _getframe(depth: int = 0) -> Any:
    frame: Any = _Frame(globals())
    # A line of a .pth file finds its folder among the locals of the function that runs it.
    if depth == 1 and globals()["__name__"] == "site":
        frame.f_locals = globals()
        return frame
    return frame if depth == 0 else _target.unknown()


def getdlopenflags() -> int:
    return _dlopen_flags


def setdlopenflags(flags: int) -> None:
    global _dlopen_flags
    _dlopen_flags = flags


def getfilesystemencoding() -> str:
    return "utf-8"


def intern(text: str) -> str:
    return text


def exit(status: Any = "") -> None:
    raise SystemExit(status)
