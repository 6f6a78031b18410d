"""A report that shows itself in a notebook."""

from __future__ import annotations

from html import escape
from typing import Any, Dict, Iterable, cast

from elfcheck.report import Finding, Report


def _table(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def cells(tag: str, row: Iterable[object]) -> str:
        style = "text-align: left; white-space: pre-wrap"
        return (
            "<tr>" + "".join(f'<{tag} style="{style}">{escape(str(cell))}</{tag}>' for cell in row) + "</tr>"
        )

    body = "".join(cells("td", row) for row in rows)
    # The class keeps a notebook from reading $...$ in a path as mathematics.
    return body and f'<table class="tex2jax_ignore mathjax_ignore">{cells("th", columns)}{body}</table>'


def _row(finding: Finding) -> list[str]:
    fixes = [
        f"{fix['description']}{' (verified)' * fix['verified']}\n{fix['command']}"
        for fix in finding["fixes"][:1]
    ]
    severity = f"{finding.get('status', '')} {finding['severity']}".strip()
    return [
        severity,
        finding["code"],
        f"{finding['message']}\n{finding.get('loader_message', '')}",
        "".join(fixes),
    ]


class _Shown(Dict[str, Any]):
    def _repr_html_(self) -> str:
        report = cast(Report, self)
        sides = [(each["name"], each["old"], each["new"]) for each in report.get("changes", [])]
        tables = [
            _table(
                ["cause", "findings"],
                [(each["cause"], len(each["findings"])) for each in report.get("groups", [])],
            ),
            _table(["", "code", "what happens", "fix"], map(_row, report["findings"])),
            _table(
                ["library", "was", "is"],
                [(name, old["path"] if old else "", new["path"] if new else "") for name, old, new in sides],
            ),
            _table(
                ["component", "version", "status", "path"],
                [
                    (row["component"], row["version"], row["remark"], row["path"])
                    for row in report.get("inventory", [])
                ],
            ),
            _table(
                ["name", "scenario", "leads to"],
                [
                    (each["name"], each["scenario"], each["result"] or "nothing")
                    for each in report.get("lookups", [])
                ],
            ),
            _table(["file", "ldd"], [(each["path"], each["text"]) for each in report.get("listings", [])]),
            *(_table(each["columns"], each["rows"]) for each in report.get("tables", [])),
            _table(["remarks"], [[remark] for remark in report["remarks"]]),
        ]
        return ("".join(tables) or "<p>No failure found.</p>") + _table(
            ["assumed"], [[each] for each in report["assumptions"]]
        )


def shown(report: dict[str, Any]) -> Report:
    """Still a dict, and equal to the one given."""
    return cast(Report, _Shown(report))
