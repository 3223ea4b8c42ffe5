"""Edge lists as spreadsheets, R and pandas save them."""

import csv
import re
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from innersearch.errors import InputError
from innersearch.readers import columns
from innersearch.readers.named import TOO_MANY_NODES, Edge, NamedTree, assemble
from innersearch.readers.objects import rewards_in_table
from innersearch.readers.rewards import MISSING, read_rewards
from innersearch.trees.codes import MAX_NODES

DELIMITERS = ",;\t| "
# Another delimiter and a number at a cell's end. In a short row, that cell is probably two.
STRAY_DELIMITER = r"[,;\t|]\s*[-+]?\d[\d.]*\s*$"
TITLE_LINES = 100  # the most lines above the header
Row = tuple[str, list[str]]  # where it is, and its cells


class NoHeaderError(InputError):
    """No line names the columns, so the text is probably no edge list at all."""


def read_edge_list(text: str, reward: str | None = None) -> NamedTree:
    """Return the tree in a delimited text that has a header and a row for each edge."""
    lines = StringIO(text.rstrip("\x1a"), newline="").readlines()
    start, delimiter = _find_header(lines)
    (top, header), *rows = islice(_rows(lines, start, delimiter), MAX_NODES + 3)
    if len(rows) > MAX_NODES + 1:
        raise InputError(TOO_MANY_NODES)
    rows, skipped = _without_other_lines(rows, header, lines, start, delimiter)
    if _numbered_by_r(header, rows):
        header = ["", *header]
    for where, cells in rows:
        if len(cells) > len(header):
            raise InputError(
                f"{where}: {cells[-1]!r} lies past the last heading; put one {delimiter!r} "
                "between cells, and quotes around a cell that holds one"
            )
    table = [[cells[i] if i < len(cells) else "" for _, cells in rows] for i in range(len(header))]
    try:
        places = columns.places(header, table)
        written = rewards_in_table(header, table, places, reward)
    except InputError as error:
        raise InputError(f"{top}: {error}") from None
    parents, children = table[places.parent], table[places.child]
    labels = [""] * len(rows) if places.label is None else table[places.label]
    if len(rows) > 1 and not any(children):
        raise InputError(f"{top}: the column of the children is empty")
    wheres = [where for where, _ in rows]
    rewards = read_rewards(
        [(text or "", where) for text, where in zip(written, wheres, strict=True)],
        semicolons=delimiter == ";",
    )

    edges = []
    named_children = set(children)
    parents = columns.as_whole_numbers(parents, children)
    for parent, child, value, where, label in zip(
        parents, children, rewards, wheres, labels, strict=True
    ):
        if not child and (not parent or parent in named_children):
            below = f" below {parent!r}" if parent else ""
            raise InputError(f"{where}: the child is blank{below}")
        # A row for the root names it in either column.
        edges.append(
            Edge(parent if parent and child else None, child or parent, value, where, label)
        )
    tree = assemble(edges)
    for kind, lost in skipped.items():
        _refuse_lost_edges(tree, [row for row in lost if row[1] != header], places)
        if lost:
            tree.notes.append(f"Rows {kind} were skipped ({len(lost):,}), from {lost[0][0]} on.")
    root = str(tree.name(1))
    is_lone_zero = root == "0" and "0" not in named_children and parents.count("0") == 1
    if root.lower() in MISSING or root in ("-1", "#", r"\N") or is_lone_zero:
        tree.root_note = f"{root!r} is read as a node, the root; a blank cell means no parent."
    return tree


def _refuse_lost_edges(tree: NamedTree, skipped: list[Row], places: columns.Places) -> None:
    """Raise an error if a skipped row would join the tree as an edge.

    Such a title or comment is more likely to be one of the tree's edges.
    """
    for where, cells in skipped:
        if len(cells) > max(places.parent, places.child):
            parent, child = cells[places.parent], cells[places.child]
            if parent in tree.number or child == tree.name(1):
                raise InputError(
                    f"{where} could be the edge from {parent!r} to {child!r}, or a remark; delete "
                    "it, or put it below the header with its first cell in quotes"
                )


def _numbered_by_r(header: list[str], rows: list[Row]) -> bool:
    """Return whether each row starts with its number, in a column with no heading, as in R."""
    return all(
        len(cells) == len(header) + 1 and cells[0] == str(number)
        for number, (_, cells) in enumerate(rows, 1)
    )


def _find_header(lines: list[str]) -> tuple[int, str]:
    """Return the index of the header's line, and the delimiter.

    A title may hold some headings too. So a line that does not look like prose wins, then the one
    with the most known headings, and then the earliest.
    """
    found = []
    for start, line in enumerate(lines[:TITLE_LINES]):
        for preference, delimiter in enumerate(DELIMITERS):
            try:
                cells = next(
                    csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
                )
            except csv.Error:
                continue
            roles = set(map(columns.role_of, cells)) - {None}
            if {"parent", "child"} <= roles:
                is_prose = delimiter == " " or line.startswith("#") or ":" in cells[0]
                found.append((is_prose, -len(roles), start, preference))
    if not found:
        first = next((line.strip() for line in lines if line.strip()), "")
        raise NoHeaderError(
            "no header row names the columns parent and child (or source and target); "
            f"the file starts with {first[:60]!r}"
        )
    *_, start, preference = min(found)
    return start, DELIMITERS[preference]


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[Row]:
    """Yield the rows from line `start` on that are not blank.

    Their cells are trimmed, and blank ones at the end are dropped.
    """
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    number = start + 1  # of the line on which the next row starts
    headings = 0  # the header's number of cells, once it is read
    try:
        for raw in reader:
            end = start + reader.line_num
            # A cell may span lines, but not lines that look like whole rows.
            inner = [line for cell in raw for line in cell.splitlines()[1:]] if end > number else []
            if any(line.count(delimiter) >= max(len(raw) - 1, 1) for line in inner):
                raise csv.Error("a quotation mark is not closed")
            is_quoted = '"' in lines[end - 1]
            if 1 < len(raw) < headings and not is_quoted and re.search(STRAY_DELIMITER, raw[-1]):
                raise csv.Error(f"{raw[-1]!r} looks like two cells; put {delimiter!r} between them")
            headings = headings or len(raw)
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield f"row {number}", cells
            number = end + 1
    except csv.Error as error:
        raise InputError(f"row {number}: {error}") from None


def _without_other_lines(
    rows: list[Row], header: list[str], lines: list[str], start: int, delimiter: str
) -> tuple[list[Row], dict[str, list[Row]]]:
    """Return the rows of edges, and the skipped rows by the words that describe their kind.

    Blank lines, and comments that do not look like edges, are in neither.
    """
    names = {cell for _, cells in rows for cell in cells[1:]}

    def is_comment(where: str, cells: list[str]) -> bool:
        """Return whether a row is a comment.

        `#1` may be a node, so a comment has a space after its mark, or only one cell.
        """
        if not cells[0].startswith("#") or cells[0] in names:
            return False
        is_quoted = lines[int(where.split()[1]) - 1].lstrip().startswith('"')
        return len(cells) == 1 or (cells[0][1:2] in ("", " ") and not is_quoted)

    comments = {where: cells for where, cells in rows if is_comment(where, cells)}
    titles = [
        (f"row {number}", [cell.strip(' "\r\n') for cell in line.split(delimiter)])
        for number, line in enumerate(lines[:start], 1)
        if re.match(r"[^#\w]*\w", line)
    ]
    skipped = {
        "above the header": titles,
        "that repeat the header": [row for row in rows if row[1] == header],
        "that start with # but look like edges": [
            row for row in comments.items() if len(row[1]) == len(header)
        ],
    }
    return [row for row in rows if row[1] != header and row[0] not in comments], skipped
