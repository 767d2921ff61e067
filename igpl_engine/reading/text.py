"""From a file's bytes to UTF-8."""

import codecs
import re
from collections.abc import Generator

from charset_normalizer import from_bytes

from igpl_engine.errors import IgplError
from igpl_engine.reading.sources import Source, unpacking

BLOCK_BYTES = 1 << 20
LONGEST_LINE = 1 << 20
_BINARY = re.compile(rb"\0{256}|[\x01-\x08]")


def utf8_blocks(source: Source, encoding: str | None) -> Generator[bytes, None, None]:
    """The text in blocks that end with a line. The first block that is not ASCII settles the encoding."""
    decoder, total = None, 0
    with unpacking(source.name), source.open() as stream:
        while block := stream.read(BLOCK_BYTES):
            rest = stream.readline(LONGEST_LINE)
            block += rest
            source.check_size(total := total + len(block))
            try:
                if decoder is None and (encoding or not block.isascii()):
                    decoder = codecs.getincrementaldecoder(encoding or _encoding_of(block, source))()
                text = decoder.decode(block).removeprefix("\ufeff").encode() if decoder else block
                if b"\0" in text and _BINARY.search(text.rstrip(b"\0")):
                    raise UnicodeError
            except UnicodeError as error:
                raise IgplError(
                    f"{source.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'} throughout. "
                    "Save it as CSV in UTF-8 or as xlsx, or name its encoding.",
                    "encoding",
                ) from error
            yield text.replace(b"\0", b"")  # which pads the cells of some exports


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError, ValueError) as error:
        raise IgplError(
            f"There is no encoding {encoding!r}. Give one such as utf-8, cp1251 or shift_jis.", "encoding"
        ) from error


def _encoding_of(block: bytes, source: Source) -> str:
    whole = block + b"\n" * (len(block) % 2)  # in UTF-16, a block ends half way through its line end
    best = from_bytes(
        whole, cp_isolation=["utf_8", "utf_16", codecs.lookup(source.usual_encoding).name]
    ).best()
    return best.encoding if best else "utf-8"
