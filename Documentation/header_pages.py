# SPDX-License-Identifier: MIT
"""usage: header_pages.py VERSION DIRECTORY HEADER...

Writes a manual page for each function of the public headers, from its kernel-doc comment. The
kernel's own script does the same, but a package build cannot fetch the kernel's source.
"""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

# A comment, and the declaration after it unless it is a DOC section.
ENTRY = re.compile(
    r"^/\*\*\n(?P<comment>.*?)\n \*/\n(?P<code>(?:struct|enum) \w+ \{.*?\n\};|\w[^;{]*;)?",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Entry:
    header: str
    name: str
    summary: str
    members: list[tuple[str, str]]
    paragraphs: list[str]
    code: str


def read_entries(header: Path) -> list[Entry]:
    entries = []
    for match in ENTRY.finditer(header.read_text()):
        first, *paragraphs = re.sub(r"(?m)^ \* ?", "", match["comment"]).split("\n\n")
        title, *members = re.split(r"\n@(?=\w+:)", first)
        name, _, summary = " ".join(title.split()).partition(" - ")
        pairs = [(key, text) for key, _, text in (member.partition(":") for member in members)]
        entries.append(Entry(header.name, name, summary, pairs, paragraphs, match["code"] or ""))
    return entries


def prose(text: str) -> str:
    text = " ".join(text.split()).replace("\\", r"\e")
    text = re.sub(r"(?<!\w)-(?=\w)", r"\\-", text)
    text = re.sub(r"@(\w+)", r"\\fI\1\\fP", text)
    text = re.sub(r"%(\w+)|&((?:struct|enum) \w+)|(\w+)(?=\(\))", r"\\fB\1\2\3\\fP", text)
    return rf"\&{text}"


def body(entry: Entry, paragraphs: list[str]) -> list[str]:
    lines = [f".TP\n.I {name}\n{prose(text)}" for name, text in entry.members]
    return lines + [f".PP\n{prose(paragraph)}" for paragraph in paragraphs]


def listing(code: str) -> str:
    return f".PP\n.nf\n{code.expandtabs()}\n.fi"


def page(function: Entry, entries: list[Entry], version: str) -> str:
    name = function.name.removesuffix("()")
    result = [text for text in function.paragraphs if text.startswith("Return:")]
    prototype = re.sub(r"(?<=[(,])\s*(?!void\))", "\n    ", function.code)
    lines = [
        f'.TH {name} 3 "" "neutron {version}"\n.nh\n.ad l',
        f".SH NAME\n{name} \\- {function.summary}",
        ".SH SYNOPSIS",
        listing(f"#include <neutron/{function.header}>\n\n{prototype}"),
        ".SH DESCRIPTION",
        *body(function, [text for text in function.paragraphs if text not in result]),
        *(f".SH RETURN VALUE\n{prose(text.removeprefix('Return:'))}" for text in result),
    ]
    for entry in entries:
        if entry.code.endswith("};") and re.search(rf"{entry.name}\b", function.code):
            lines += [f".SH {entry.name}\n{prose(entry.summary)}", listing(entry.code)]
            lines += body(entry, entry.paragraphs)
    neighbours = [entry for entry in entries if entry.header == function.header]
    for entry in neighbours:
        if entry.name.startswith("DOC: "):
            lines += [f".SH {entry.name[5:].upper()}", *body(entry, entry.paragraphs)]
    others = [e.name[:-2] for e in neighbours if e.name.endswith("()") and e is not function]
    lines += [".SH SEE ALSO", *(f".BR {other} (3)," for other in others), ".BR neutronctl (1)"]
    return "\n".join(lines) + "\n"


def main(version: str, directory: str, *headers: str) -> None:
    entries = [entry for header in headers for entry in read_entries(Path(header))]
    Path(directory).mkdir(parents=True, exist_ok=True)
    for entry in entries:
        if entry.name.endswith("()"):
            Path(directory, f"{entry.name[:-2]}.3").write_text(page(entry, entries, version))


if __name__ == "__main__":
    main(*sys.argv[1:])
