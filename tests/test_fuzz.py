"""A short, seeded run of the fuzzer, without its guidance by coverage."""

import random

import pytest

from tests.fuzz.inputs import mutate, run, seeds


def fuzz(seed, rounds):
    rng, modules = random.Random(seed), seeds()
    for _ in range(rounds):
        data = rng.choice([modules[0], rng.choice(modules), rng.choice(modules)]).encode()
        for _ in range(rng.randint(1, 5)):
            data = mutate(data, 8192, rng.random(), otherwise=lambda data, _: data)
        run(data)


@pytest.mark.parametrize("seed", range(4))
def test_nothing_raises_and_an_edited_document_equals_a_fresh_one(seed):
    fuzz(seed, rounds=100)
