"""The checksum of zlib data, which PDFium, qpdf and libtiff all pass over."""

import zlib

HEADER_BYTES = 2
CHECKSUM_BYTES = 4
CHUNK_BYTES = 1 << 14  # inflated at a time: at most a thousandfold, so memory stays small whatever the data
SYNC_FLUSH = b"\0\0\xff\xff"  # the last bytes of a writer that gave all its data but never finished the stream


def flate_damage(data: bytes) -> str | None:
    """What is wrong with zlib data, if anything. A missing checksum is no damage."""
    inflater, checksum = zlib.decompressobj(-zlib.MAX_WBITS), zlib.adler32(b"")
    try:
        for start in range(HEADER_BYTES, len(data), CHUNK_BYTES):
            checksum = zlib.adler32(inflater.decompress(data[start : start + CHUNK_BYTES]), checksum)
            if inflater.eof:
                stated = (inflater.unused_data + data[start + CHUNK_BYTES :])[:CHECKSUM_BYTES]
                is_sound = len(stated) < CHECKSUM_BYTES or int.from_bytes(stated) == checksum
                break
        else:
            is_sound = not data.strip() or data.rstrip().endswith(SYNC_FLUSH)
    except zlib.error:
        is_sound = False
    return None if is_sound else "its compressed data is corrupt"
