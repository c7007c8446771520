"""Sizes as XLA's messages write them, such as `17.50G`, `256.00MiB` and `1024`."""

import re

AMOUNT = r"(\d{1,20}(?:\.\d{1,9})?) ?([KMGTP]?)(?:i?B)?\b"


def amount_after(words: str, text: str) -> int | None:
    found = re.search(f"(?:{words}){AMOUNT}", text)
    return bytes_of(found) if found else None


def bytes_of(amount: re.Match[str]) -> int:
    return round(float(amount[1]) * (1 << 10 * " KMGTP".index(amount[2] or " ")))
