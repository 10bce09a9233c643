"""A short, seeded round of the fuzzing in parsers.py, which also keeps that in working order."""

import random

import pytest
from parsers import PARSERS

PIECES = [
    *(bytes([character]) for character in b"\"'{}[],:-?=09.e\\\n\t"),
    *(b"null", b"nan", b".inf", b"1e999", b"9" * 400, b"\\ud800", b"\\0", b"!!set ", b"&a ", b"*a"),
    *(b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\xef\xbb\xbf", b"- at `$.x`", b"<<: "),
]
ROUNDS = {"picture": 3, "recording": 40}


def damaged(sample, draw):
    for _ in range(draw.randint(1, 3)):
        at, source = draw.randrange(len(sample) + 1), draw.randrange(len(sample) + 1)
        piece = draw.choice([draw.choice(PIECES), draw.randbytes(1), sample[source : source + 9]])
        sample = sample[:at] + piece + sample[at + draw.choice((0, len(piece), 5)) :]
    return sample


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_soundly_or_refused(name):
    (attempt, samples), draw = PARSERS[name], random.Random(name)
    assert all(map(attempt, samples))
    attempt(b"[" * 4000)
    for _ in range(ROUNDS.get(name, 150)):
        attempt(damaged(draw.choice(samples), draw))
