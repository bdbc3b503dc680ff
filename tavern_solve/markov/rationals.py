"""Large integers and fractions: digits in a large base, rational reconstruction, and formatting."""

from collections.abc import Sequence
from dataclasses import is_dataclass
from decimal import Decimal
from fractions import Fraction

_SIGNIFICANT_QUOTIENT_BITS = 48  # a quotient this large is very unlikely in Euclid's algorithm on random input
_LEHMER_BITS = 2_000


def split_digits(value: int, base: int) -> list[int]:
    """Return the digits of `value`, least significant first, each with the sign of `value`."""
    digits = []
    magnitude = abs(value)
    while magnitude:
        magnitude, digit = divmod(magnitude, base)
        digits.append(digit if value > 0 else -digit)
    return digits


def join_digits(digits: Sequence[int], base: int) -> int:
    """Invert `split_digits`. Adjacent digits are joined pairwise, so that most products are small."""
    while len(digits) > 1:
        digits = [low + high * base for low, high in zip(digits[::2], [*digits[1::2], 0], strict=False)]
        base *= base if len(digits) > 1 else 1
    return sum(digits)


def reconstruct_denominator(residue: int, modulus: int) -> int:
    """Return the d for which `residue` = n / d with n * d far below `modulus`, or 0 if there is none.

    Such a fraction appears as one very large quotient in Euclid's algorithm (Monagan's maximal quotient method).
    """
    larger, smaller = modulus, residue
    previous_cofactor, cofactor = 0, 1
    while smaller:
        if larger.bit_length() - smaller.bit_length() > _SIGNIFICANT_QUOTIENT_BITS:
            return abs(cofactor)
        if (shift := larger.bit_length() - _LEHMER_BITS) > _LEHMER_BITS:
            a, b, c, d = _compute_lehmer_matrix(larger >> shift, smaller >> shift)
            larger, smaller = a * larger + b * smaller, c * larger + d * smaller
            previous_cofactor, cofactor = a * previous_cofactor + b * cofactor, c * previous_cofactor + d * cofactor
            if b:
                continue
        quotient, remainder = divmod(larger, smaller)
        larger, smaller = smaller, remainder
        previous_cofactor, cofactor = cofactor, previous_cofactor - quotient * cofactor
    return 0


def _compute_lehmer_matrix(larger: int, smaller: int) -> tuple[int, int, int, int]:
    """Return the 2 x 2 matrix of the first steps of Euclid's algorithm, given only the operands' leading bits."""
    a, b, c, d = 1, 0, 0, 1
    while True:
        quotient, remainder = divmod(larger, smaller)
        # Jebelean's condition that the truncated bits cannot change this quotient.
        margin = 2 * (abs(b) + (quotient + 1) * abs(d))
        if quotient >> (_SIGNIFICANT_QUOTIENT_BITS - 2) or min(remainder, smaller - remainder) < margin:
            return a, b, c, d
        larger, smaller = smaller, remainder
        a, b, c, d = c, d, a - quotient * c, b - quotient * d


def format_fraction(fraction: Fraction) -> str:
    """Format as "907/1836" or "9/1". Decimal does the conversion, because `str` rejects ints of over 4,300 digits."""
    return f"{Decimal(fraction.numerator)}/{Decimal(fraction.denominator)}"


def to_json_value(value: object) -> object:
    """Convert `value` recursively to JSON types, with each Fraction as text."""
    if is_dataclass(value):
        return to_json_value(vars(value))
    if isinstance(value, dict):
        return {str(key): to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(to_json_value, value))
    return format_fraction(value) if isinstance(value, Fraction) else value
