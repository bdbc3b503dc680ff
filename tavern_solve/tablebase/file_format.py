"""The layout of a table file, as the manual's page on formats describes it."""

import struct

SUFFIX = ".tvt"
MAGIC = b"TAVERNTB"
VERSION = 1
BLOCK_BYTES = 12288  # smaller blocks take more disk, and larger ones slow a probe
MAX_BLOCK_BYTES = 1 << 20
MAX_JSON_BYTES = 1 << 24

PREAMBLE = struct.Struct("<8sII")  # magic, version, length of the header
CHECKSUM = struct.Struct("<Q")
OFFSET = struct.Struct("<Q")
TRAILER = struct.Struct("<QQ")  # length of the summary, its checksum


def compute_block_seed(header_checksum: int, block: int) -> int:
    """Return a checksum seed that depends on the table and the block index, so that a misplaced block fails too."""
    return (header_checksum + block + 1) & (1 << 64) - 1
