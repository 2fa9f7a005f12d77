"""The sizes beyond which input is refused, and what reading it may use."""

MAX_ROWS = 30_000_000
MAX_RAGGED_ROWS = 2_000_000
MAX_TABLE_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
MAX_EPOCHS = 30_000_000
MAX_SUBJECTS = 20_000
MAX_INTERVALS = 100_000
MAX_CELLS = 2_000_000
MAX_THREADS = 4
"""For reading. Each reserves memory of its own, which counts against a job's cap."""
