r"""Cutting a text into tokens is called **tokenisation** (<span lang="zh">分词</span>).
English puts spaces between its words. Chinese and Japanese do not, so a rule that
splits at spaces takes the sentence 这条鱼很新鲜 ("this fish is very fresh") for a single
word, which no other document will ever share.

Finding the true words takes a dictionary. Counting every pair of neighbouring characters does
nearly as well, and needs no dictionary. Most Chinese words are two characters long, and a pair that
spans two words is rare, and so does little harm. Thai, Lao, Khmer and Burmese have no spaces
between words either, and are cut in the same way.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from operator import add

import numpy as np

from bayesdoc._core.types import Array, Indices

# The scripts that put no spaces between words.
UNSPACED = [
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x1000, 0x109F),  # Burmese
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le and New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0xA980, 0xA9FF),  # Javanese, and more Burmese
    (0xAA60, 0xAADF),  # more Burmese, and Tai Viet
    # Han characters with their repeat marks, and Japanese kana.
    (0x3005, 0x3007),
    (0x3041, 0x30FF),
    (0x31F0, 0x31FF),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
]
_COMMON_MARKS = "，。！？、"
WORD = 8  # bytes in the widest integer
END = b"\xff"  # parts the texts, since UTF-8 never holds this byte
# Bytes from 128 up belong to other characters, and are kept.
_ASCII = bytes(c if c >= 128 or chr(c).isalnum() else ord(" ") for c in range(256)).lower()


def tokenise(text: str) -> list[str]:
    """Cut a text into lower-case words, and unspaced scripts into pairs of characters.

    A word is a run of letters, digits and accents, in any alphabet. Apostrophes are dropped, and
    full-width letters and ligatures become plain ones. A character that stands alone is a token.

    Args:
        text: One document.

    Returns:
        The tokens, in order and with repeats.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.tokenise("That isn't a SALMON!")
        ['that', 'isnt', 'a', 'salmon']
        >>> bd.tokenise("这条鱼很新鲜，重3kg")
        ['这条', '条鱼', '鱼很', '很新', '新鲜', '重', '3kg']
    """
    if not isinstance(text, str):
        raise ValueError(f"text must be one string; got a {type(text).__name__}.")
    folded = fold(text).decode()
    if folded.isascii():
        return folded.split()
    tokens: list[str] = []
    for run, word in _patterns()[0].findall(folded):
        if len(run) > 1:
            tokens += map(add, run, run[1:])
        else:
            tokens.append(run or word)
    return tokens


def is_sentence(text: str) -> bool:
    """Tell running text from a name, a code or a label."""
    if not text.isascii() and sum(len(run) for run, _ in _patterns()[0].findall(text)) >= 5:
        return True
    if len(words := text.split(maxsplit=5)) < 3:
        return False
    # Nearly every word of a name starts with a capital.
    return len(words) > 5 or sum(w[0].isalpha() and not w[0].isupper() for w in words) >= 2


def fold(text: str) -> bytes:
    """Write a text as plain lower-case UTF-8, with a space for all that is not part of a word."""
    # Translating bytes is many times faster than a pattern, and finishes most English.
    octets = text.encode(errors="replace").translate(_ASCII, b"'")
    if text.isascii():
        return octets
    plain = octets.decode()
    for mark in _COMMON_MARKS:  # which fits Chinese 1.15 times as fast as the pattern alone
        plain = plain.replace(mark, " ")
    folded = _patterns()[1].sub(lambda run: "".join(map(_folded, run[0])), plain)
    return unicodedata.normalize("NFC", folded).encode()


@cache
def _folded(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    invisible = category == "Cf" and name != "ZERO WIDTH SPACE"  # such as a soft hyphen
    if invisible or character in "’＇" or "VARIATION SELECTOR" in name:
        return ""
    plain = unicodedata.normalize("NFKC", character).casefold() if category[0] in "LNM" else " "
    return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in plain)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Match runs of one kind of writing, and the characters that folding might change."""
    ranges = "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED)
    return re.compile(f"([{ranges}]+)|([^ {ranges}]+)"), re.compile("[^ -~\u4e00-\u9fff]+")


def find_tokens(texts: Iterable[str]) -> tuple[list[str], Indices, Indices]:
    """Return some tokens and, for each occurrence, its place among them and its text's number.

    These are just the tokens that `tokenise` gives. Most fit in eight bytes of UTF-8, and so can be
    read as one integer. Sorting those finds the distinct ones, and only they become strings.
    """
    # ASCII texts are all folded by one translation, which leaves the others as they are.
    pieces = [text.encode() if text.isascii() else fold(text) for text in texts]
    marked = END.join([b"", *pieces, b" " * WORD]).translate(_ASCII, b"'")
    buffer = marked.replace(END, b" ")
    starts, sizes = _spans(np.frombuffer(buffer, np.uint8))
    owners = np.flatnonzero(np.frombuffer(marked, np.uint8) == END[0])[1:].searchsorted(starts)
    short = sizes <= WORD
    # The eight bytes from each position, with those past the token's end shifted out. With the
    # first byte highest, the integers sort as the words do.
    windows = np.ndarray(len(buffer) - WORD + 1, ">u8", buffer, strides=(1,))
    spare = (8 * (WORD - sizes[short])).astype(np.uint64)
    keys, places = np.unique(windows[starts[short]] >> spare << spare, return_inverse=True)
    long = zip(starts[~short].tolist(), (starts + sizes)[~short].tolist(), strict=True)
    tokens = keys.astype(">u8").view(f"S{WORD}").tolist() + [buffer[a:b] for a, b in long]
    index = np.empty(len(starts), np.intp)
    index[short], index[~short] = places, np.arange(len(keys), len(tokens))
    return b" ".join(tokens).decode().split(), index, owners


def _spans(octets: Array) -> tuple[Indices, Indices]:
    """Return where each token starts, and its size in bytes."""
    at, widths = _unspaced_characters(octets)
    in_word = octets != ord(" ")
    for offset in range(4):
        in_word[(at + offset)[widths > offset]] = False
    edges = np.flatnonzero(in_word[1:] != in_word[:-1]) + 1
    paired = np.zeros(len(at) + 1, bool)  # whether each character touches the one before
    paired[1:-1] = at[:-1] + widths[:-1] == at[1:]
    opens = paired[1:] | ~paired[:-1]  # it starts a pair, or stands alone
    sizes = widths + np.roll(widths, -1) * paired[1:]
    return np.append(edges[::2], at[opens]), np.append(edges[1::2] - edges[::2], sizes[opens])


def _unspaced_characters(octets: Array) -> tuple[Indices, Indices]:
    """Decode the characters of three and four bytes, and locate those of unspaced scripts."""
    at = np.flatnonzero(octets >= 0xE0)
    lead, second, third, fourth = (octets[at + i].astype(np.int32) for i in range(4))
    code = (lead & 0x0F) << 12 | (second & 0x3F) << 6 | third & 0x3F
    wide = lead >= 0xF0
    code = np.where(wide, code << 6 | fourth & 0x3F, code)
    chosen = np.logical_or.reduce([(low <= code) & (code <= high) for low, high in UNSPACED])
    return at[chosen], 3 + wide[chosen]
