"""Builds stage classes from plain functions."""

from dataclasses import dataclass

from ndotl.testing import check_laws


def make_stage(base, obeys=(), waives=None, reads=(), **methods):
    """By default it waives `compiled_agrees`, which saves a compilation."""
    if waives is None:
        waives = () if base.kind == "shadow_map" else ("compiled_agrees",)
    body = {name: staticmethod(method) for name, method in methods.items()}
    return dataclass(frozen=True)(type("Custom", (base,), body | {"obeys": obeys, "waives": waives, "reads": reads}))


def find_broken_laws(stage, **options):
    return {outcome.law: outcome.words for outcome in check_laws(stage, **options) if outcome.status == "broken"}


def assert_every_law_holds(stage, **options):
    outcomes = check_laws(stage, **options)
    assert [outcome for outcome in outcomes if outcome.status != "holds"] == []
    return outcomes
