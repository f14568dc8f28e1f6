"""Whether two versions' smoke units show that a record would come out the same today."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fairrepro.errors import InputError, list_some
from fairrepro.io.folders import project_root
from fairrepro.records import EVIDENCE, Record, read_record
from fairrepro.run.code import RUNNING, Code, check_running, short_name
from fairrepro.run.vouchers import Vouchers
from fairrepro.run.vouching import trials
from fairrepro.run.vouching.history import Commit, History
from fairrepro.run.vouching.trials import Trial


@dataclass(frozen=True)
class Stale:
    """A published record, with the `code` that would compute it today and its `functions`."""

    path: Path
    record: Record
    code: Code
    functions: Mapping[str, str]

    @property
    def title(self) -> str:
        named = f" with {', '.join(self.functions.values())}" if self.functions else ""
        return self.record.kind + named

    def is_twin(self, unit: Record) -> bool:
        return unit.kind == self.record.kind and self.functions.items() <= unit.settings.items()


def vouch(chapter: str, history: History) -> bool:
    """Write a voucher for each stale record that earns one. Return whether they all did."""
    results = project_root() / "results" / chapter
    vouchers = Vouchers(results)
    if not (stale := list(_find_stale(chapter, results, vouchers))):
        print(f"{chapter}: every record is of today's code already.")
        return True
    behind: dict[Commit | None, list[Stale]] = defaultdict(list)
    for each in stale:
        behind[history.behind(each.path, each.record, vouchers)].append(each)
    evidence = any(each.record.kind == EVIDENCE for each in stale)
    new = trials.new_trial(chapter, evidence=evidence)
    # Both of today's runs must have seen the code that is vouched for.
    check_running({name: digest for each in stale for name, digest in each.code.items()})
    outcomes: Counter[tuple[str, str, str]] = Counter()
    unreached: set[str] = set()
    for commit, records in behind.items():
        try:
            if not commit:
                raise InputError("No commit was found with its code. Name one with --same-as.")
            old = trials.old_trial(chapter, commit, evidence=evidence)
        except InputError as reason:
            outcomes.update(("Refused", each.title, str(reason)) for each in records)
            continue
        for each in records:
            try:
                grounds = _grounds(each, commit, old, new)
            except InputError as reason:
                outcomes["Refused", each.title, str(reason)] += 1
                continue
            vouchers.add(each.path, _code_to_vouch(each, new), grounds)
            vouchers.save()
            unreached.update(grounds["unreached"])
            agreed = f"Smoke units that agree with {grounds['same_as']}: {grounds['agreed']}."
            outcomes["Vouched", each.title, agreed] += 1

    for (outcome, title, why), count in sorted(outcomes.items()):
        print(f"  {outcome}: {title} ({count}). {why}")
    if unreached:
        print(f"  Edited, but reached by no smoke unit, so check: {', '.join(sorted(unreached))}.")
    return all(outcome == "Vouched" for outcome, _, _ in outcomes)


def _find_stale(chapter: str, results: Path, vouchers: Vouchers) -> Iterator[Stale]:
    for name, unit in trials.published_units(chapter).items():
        record = read_record(results / name)
        if unit["code"] not in vouchers.codes(results / name, record):
            yield Stale(results / name, record, unit["code"], unit["functions"])


def _grounds(stale: Stale, commit: Commit, old: Trial, new: Trial) -> dict[str, Any]:
    """What a voucher rests on. If there is too little, the error says why."""
    shared = sorted(old.keys() & new.keys())
    twins = [stem for stem in shared if stale.is_twin(new[stem])]
    # Evidence is drawn from every kind of unit, and a kind with no twin leans on the others.
    compared = shared if stale.record.kind == EVIDENCE or not twins else twins
    for stem in compared:
        if tables := _differing_tables(old[stem], new[stem]):
            raise InputError(
                f"{new[stem].label} differs from {commit.name[:12]}'s in {list_some(tables)}."
            )
    reached = {name for stem in compared for name in new[stem].provenance["definitions"]}
    unreached = [
        short_name(name)
        for name in stale.code
        if name not in reached and not commit.package.has_text_of(name, RUNNING)
    ]
    if not twins and (unreached or not shared):
        untested = f", and no other reaches {list_some(unreached)}" if unreached else ""
        raise InputError(f"The two versions share no such unit at smoke scale{untested}.")
    return {
        "same_as": commit.name[:12],
        "agreed": len(compared),
        "unreached": unreached,
        "day": datetime.now(UTC).date().isoformat(),
    }


def _differing_tables(old: Record, new: Record) -> list[str]:
    """As Parquet, so that every bit counts, and NaN equals NaN."""
    before, after = (
        {name: table.to_parquet(index=False) for name, table in record.tables.items()}
        for record in (old, new)
    )
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def _code_to_vouch(stale: Stale, new: Trial) -> Code:
    """Evidence has no unit to ask, so the smoke run's tells what a renamed function is called."""
    if stale.record.kind != EVIDENCE:
        return stale.code
    twins = [unit.provenance["definitions"] for unit in new.values() if stale.is_twin(unit)]
    return RUNNING.reach(set(stale.code).union(*twins))
