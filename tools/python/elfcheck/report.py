"""The types of the JSON report. Later releases may add keys."""

from __future__ import annotations

from typing import Literal, TypedDict


class _Change(TypedDict):
    kind: Literal[
        "set_variable",
        "copy_file",
        "write_file",
        "link",
        "remove",
        "permit",
        "install",
        "run_ldconfig",
        "order_imports",
    ]


class Change(_Change, total=False):
    """What a session is asked to suppose. docs/library.md says what each kind takes."""

    target: str
    value: str


class _Fix(TypedDict):
    description: str
    command: str
    verified: bool


class Fix(_Fix, total=False):
    """`env` is there if the fix only changes variables, and None in it unsets one."""

    env: dict[str, str | None]
    leaves: str
    changes: list[Change]


class _Finding(TypedDict):
    code: str
    severity: Literal["error", "warning", "note"]
    scenario: str
    also_in: list[str]
    message: str
    symbols: list[dict[str, str]]
    chain: list[str]
    files: list[dict[str, str]]
    evidence: list[str]
    fixes: list[Fix]
    rejected_fixes: list[dict[str, str]]


class Finding(_Finding, total=False):
    """These keys are left out where they do not apply."""

    when: str
    object: str
    library: str
    symbol: str
    version: str
    provider: str
    loader_message: str
    program_message: str
    underlying_code: str
    source_file: str
    source_line: int
    place: str
    group: int
    status: Literal["new", "unchanged", "fixed"]
    caused_by: str


class _LoadedFile(TypedDict):
    name: str
    path: str
    via: str
    by: str


class LoadedFile(_LoadedFile, total=False):
    owner: str
    rolled_back: bool
    shadowed: list[str]


class Scenario(TypedDict):
    name: str
    loaded: list[LoadedFile]


class _Group(TypedDict):
    cause: str
    findings: list[int]


class Group(_Group, total=False):
    fix: Fix
    fix_ends: int


class _JointFix(TypedDict):
    fixes: list[Fix]
    verified: bool


class JointFix(_JointFix, total=False):
    leaves: str


class Resolved(TypedDict):
    path: str
    release: str | None
    owner: str | None


class ChangedLibrary(TypedDict):
    name: str
    old: Resolved | None
    new: Resolved | None


class GpuCode(TypedDict):
    cubin: list[str]
    ptx: list[str]


class _Component(TypedDict):
    component: str
    version: str
    version_source: str
    path: str
    owner: str
    remark: str
    wins: bool


class Component(_Component, total=False):
    gpu_code: GpuCode


class _Lookup(TypedDict):
    scenario: str
    name: str
    kind: Literal["library", "symbol"]
    chain: list[str]
    candidates: list[dict[str, str]]
    result: str | None


class Lookup(_Lookup, total=False):
    demangled: str
    version: str


class _Listing(TypedDict):
    path: str
    text: str
    complete: bool


class Listing(_Listing, total=False):
    error: str


class Table(TypedDict):
    title: str
    columns: list[str]
    rows: list[list[str]]


class _NeededFile(TypedDict):
    path: str
    size: int
    reason: str
    certain: bool


class NeededFile(_NeededFile, total=False):
    link: str
    outside: bool
    package: str


class Demand(TypedDict):
    what: str
    version: str
    file: str
    symbol: str
    distributions: list[str]


class StrayPath(TypedDict):
    file: str
    entry: str
    relative: bool


class Symbol(TypedDict):
    name: str
    version: str
    library: str
    weak: bool
    type: str
    size: int
    is_copied: bool


class File(TypedDict):
    path: str
    machine: str
    interpreter: str
    soname: str
    rpath: str
    runpath: str
    needed: list[str]
    defined_versions: list[str]
    needed_versions: list[dict[str, str]]
    defined_symbols: list[Symbol]
    needed_symbols: list[Symbol]
    dlopen_names: list[str] | None
    gpu_code: GpuCode | None
    size: int
    build_id: str
    is_program: bool
    least_cpu: str
    least_driver: str


class Binding(TypedDict):
    object: str
    symbol: str
    version: str
    provider: str
    losers: list[str]
    lazy: bool
    weak: bool


class _Gap(TypedDict):
    reason: str
    scenario: str
    cut_short: bool
    message: str


class Gap(_Gap, total=False):
    file: str
    line: int


class _Report(TypedDict):
    schema: int
    command: str
    verdict: Literal["passes", "incomplete", "fails"]
    assumptions: list[str]
    gaps: list[Gap]
    scenarios: list[Scenario]
    findings: list[Finding]
    remarks: list[str]


class Report(_Report, total=False):
    warnings: list[str]
    groups: list[Group]
    joint_fix: JointFix
    changes: list[ChangedLibrary]
    dlopens: list[dict[str, str | None]]
    inventory: list[Component]
    lookups: list[Lookup]
    listings: list[Listing]
    tables: list[Table]
    files: list[NeededFile]
    least: dict[str, str]
    demands: list[Demand]
    stray_paths: list[StrayPath]
