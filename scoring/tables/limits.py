"""How large a table may be. Anything larger is refused before it can use up memory or time."""

MB = 1024 * 1024

FILE_BYTES = 1024 * MB
WORKBOOK_BYTES = 256 * MB
SHEET_CELLS = 20_000_000
LINES = 5_000_000
LINE_CHARACTERS = MB
COLUMNS = 5_000
NESTING = 20
PACKING_RATIO = 200


def unpacked_bytes(packed: int, *, ceiling: int) -> int:
    """How far a compressed file may expand. Real tables stay far below the ratio, and bombs far above."""
    return min(ceiling, max(16 * MB, PACKING_RATIO * packed))
