"""When two spellings are one label or one name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import lru_cache

BLANKS = frozenset({"", "na", "n/a", "nan", "null", "#n/a", "<na>"})
"""Labels that mean 'no value' unless a study lists them as positive or negative."""

_NUMBER = re.compile(r"[+-]?(\d{1,30}([.,]\d{0,30})?|\.\d{1,30})(e[+-]?\d{1,2})?", re.ASCII)
_MISSING_CODE = re.compile(
    r"-9+8?|99+|[-.?*_]+|none|nil|missing|unknown|n\.a\.?|(un|not ?)(scored|rated|coded)|#.*!"
    r"|not (applicable|available)|no data|skipped"
)


def plain_id(text: str) -> str:
    """Without differences of spacing and Unicode form, or the .0 that a column of floats adds."""
    return re.sub(r"^(\d+)\.0+$", r"\1", " ".join(unicodedata.normalize("NFKC", text).split()))


def fold(text: str) -> str:
    """Without differences of letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("−", "-").split())


@lru_cache(4096)
def strict_label(label: str) -> str:
    """Spellings that cannot be two codes match: 1.0 and TRUE are 1. But 1.10 is not 1.1, nor 01 1."""
    text = fold(label)
    if _NUMBER.fullmatch(text):
        return re.sub(r"\.0*$", "", text.replace(",", ".").removeprefix("+"))
    return {"true": "1", "false": "0"}.get(text, text)


def normalise_label(label: object) -> str:
    """As `strict_label`, and any two spellings of one number match."""
    text = strict_label(str(label))
    if _NUMBER.fullmatch(text):
        return f"{number.normalize():f}" if (number := Decimal(text)) else "0"
    return text


def match_labels(found: Iterable[str], listed: Collection[str]) -> dict[str, str]:
    """The listed label that each of a column's labels spells, where that is beyond doubt."""
    found, matched = list(found), {}
    spellings = Counter(map(normalise_label, set(map(strict_label, found))))
    for key in (normalise_label, strict_label, str):  # the stricter overrules the looser
        keys = {key(label): label for label in listed}
        for text in found:
            if key(text) in keys and (key is not normalise_label or spellings[key(text)] == 1):
                matched[text] = keys[key(text)]
    return matched


def looks_missing(label: str) -> bool:
    """Whether people write this for 'not rated', although it might be a rating."""
    return bool(_MISSING_CODE.fullmatch(normalise_label(label)))


@lru_cache(4096)
def name_key(name: str) -> str:
    """Names also match whatever joins their words, and with or without a legend such as (0=sit, 1=stand)."""
    return re.sub(r"^#|(?<!\d)[\s_.-]+|[\s_.-]+(?!\d)|\(\d+ ?=.*\)$", "", fold(name)) or name
