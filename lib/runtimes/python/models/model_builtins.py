from typing import Any

import _target


class BaseException:
    def __init__(self, *args: Any, **details: Any) -> None:
        self.args = args

    def __str__(self) -> Any:
        return str(self.args[0]) if len(self.args) == 1 else _target.unknown()

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def with_traceback(self, traceback: Any) -> Any:
        return self


class Exception(BaseException): ...


class SystemExit(BaseException): ...


class KeyboardInterrupt(BaseException): ...


class GeneratorExit(BaseException): ...


class BaseExceptionGroup(BaseException): ...


class ArithmeticError(Exception): ...


class AssertionError(Exception): ...


class AttributeError(Exception): ...


class BufferError(Exception): ...


class EOFError(Exception): ...


class ImportError(Exception): ...


class LookupError(Exception): ...


class MemoryError(Exception): ...


class NameError(Exception): ...


class OSError(Exception): ...


class ReferenceError(Exception): ...


class RuntimeError(Exception): ...


class StopIteration(Exception): ...


class StopAsyncIteration(Exception): ...


class SyntaxError(Exception): ...


class SystemError(Exception): ...


class TypeError(Exception): ...


class ValueError(Exception): ...


class Warning(Exception): ...


class ModuleNotFoundError(ImportError): ...


class IndexError(LookupError): ...


class KeyError(LookupError): ...


class UnboundLocalError(NameError): ...


class FileNotFoundError(OSError): ...


class FileExistsError(OSError): ...


class IsADirectoryError(OSError): ...


class NotADirectoryError(OSError): ...


class PermissionError(OSError): ...


class NotImplementedError(RuntimeError): ...


class DeprecationWarning(Warning): ...


class ImportWarning(Warning): ...


class RuntimeWarning(Warning): ...


class UserWarning(Warning): ...


class _Internal:
    """The type of functions."""


class _Module:
    """types.ModuleType. An object of a class that derives from it may stand in for a module."""

    def __new__(cls, name: Any = None, *args: Any, **options: Any) -> Any:
        return _target.new_module(name) if cls is _Module else object.__new__(cls)

    def __init__(self, name: str, doc: Any = None) -> None:
        self.__name__ = name


EnvironmentError = IOError = OSError
# The rest of its names. What they do is not followed.
_OTHERS = (
    "abs aiter anext ascii bin breakpoint bytearray complex delattr divmod eval float "
    "copyright credits license "
    "format hash help hex id input max memoryview min oct pow round slice sum Ellipsis NotImplemented "
    "BlockingIOError BrokenPipeError BytesWarning ChildProcessError ConnectionAbortedError "
    "ConnectionError ConnectionRefusedError ConnectionResetError EncodingWarning ExceptionGroup "
    "FloatingPointError FutureWarning IndentationError InterruptedError OverflowError "
    "PendingDeprecationWarning ProcessLookupError RecursionError ResourceWarning SyntaxWarning TabError "
    "TimeoutError UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError UnicodeWarning "
    "ZeroDivisionError PythonFinalizationError"
)


class _SourceText:
    """What a .py file holds, which is known only to exec."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


def compile(source: Any, *args: Any, **options: Any) -> Any:
    return source if isinstance(source, _SourceText) else _target.unknown()


def exec(source: Any, names: Any = None, own_names: Any = None) -> None:
    _target.run_text(getattr(source, "_path", None), source, globals() if names is None else names, own_names)


def exit(status: Any = None) -> None:
    import sys

    sys.exit(status)


quit = exit


def any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all(items: Any) -> bool:
    return not any(not item for item in items)


def map(function: Any, *iterables: Any) -> Any:
    return (function(*items) for items in zip(*iterables))


def filter(function: Any, items: Any) -> Any:
    return (item for item in items if (item if function is None else function(item)))


def zip(first: Any = (), *others: Any, strict: bool = False) -> Any:
    lists = [list(other) for other in others]
    for index, item in enumerate(first):
        for other in lists:
            if index >= len(other):
                return
        yield (item, *[other[index] for other in lists]) if lists else (item,)


def enumerate(items: Any, start: int = 0) -> Any:
    for item in items:
        yield start, item
        start += 1


def sorted(items: Any, key: Any = None, reverse: bool = False) -> list[Any]:
    result = list(items)
    result.sort(key=key, reverse=reverse)
    return result


def reversed(items: Any) -> Any:
    result = list(items)
    result.reverse()
    return iter(result)


def open(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
    import io

    return io.open(file, mode)  # noqa: UP020


def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
    if level > 0:
        package = globals["__package__"].rsplit(".", level - 1)[0]
        name = package + "." + name if name else package
    module = _target.import_module(name)
    if not fromlist:
        return module if level > 0 else _target.import_module(name.partition(".")[0])
    for item in fromlist:
        if item and item != "*" and not hasattr(module, item):
            _target.import_if_there(name + "." + item)
    return module
