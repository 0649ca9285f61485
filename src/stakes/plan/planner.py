"""From a study to the plan of each run. All bad input that can be known is found here."""

import difflib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from stakes.data import Dataset
from stakes.data.questions import hints_for_ignored
from stakes.data.replies import read_replies, read_traces
from stakes.data.words import LISTS
from stakes.errors import InputError, input_error, unknown_name
from stakes.items import Item, count_must_pass
from stakes.models.base import Notify
from stakes.models.local import DEFAULT as EMBEDDED
from stakes.models.replies import SavedReplies, SavedTraces
from stakes.models.settings import Sampling
from stakes.plan import catalog, history, selection, settings
from stakes.plan.open_models import open_model, open_role
from stakes.plan.plan import Absent, BoundModel, Entry, Plan, now
from stakes.plan.selection import Files
from stakes.plan.study import AnySuite, ModelEntry, Study, SuiteEntry
from stakes.store.manifest import (
    GRADER,
    LABEL,
    READER,
    DataRecord,
    Manifest,
    Selection,
    SuiteRecord,
    digest,
    identity,
)
from stakes.store.records import MODEL_ROLE
from stakes.suite import Options
from stakes.text import Text, listed, phrase

# The columns that `columns.NAME` maps in a replies file, and not in the data.
_OF_REPLIES = ("response", "confidence", "finish", "reasoning")


def plan_study(study: Study, notify: Notify) -> list[Plan]:
    is_tour = not study.suites[0].suite and not study.models
    if not study.suites[0].suite:
        if study.suites[0].data:
            raise input_error(
                "Say which suite the data is for, as in: stakes run SUITE --data FILE. `stakes"
                " suites` lists them."
            )
        entries = tuple(replace(study.suites[0], suite=name) for name in catalog.DEFAULT_SUITES)
        study = replace(study, suites=entries)
    suites = [(entry, *catalog.find(entry.suite)) for entry in study.suites]
    _check_keys(study, suites, notify)

    planner = _Planner(study, notify, is_tour)
    plans = [
        planner.plan(entry, suite, record, model, varied)
        for entry, suite, record in suites
        for model in study.models or (ModelEntry(f"local/{EMBEDDED}"),)
        for varied in _conditions(study, suite)
    ]
    planner.tell_how_files_were_read()
    _warn_of_ignored_temperature(plans, notify)
    for first, second in itertools.combinations(plans, 2):
        if identity(first.manifest) == identity(second.manifest):
            raise input_error(
                "{run} is asked for twice. To run a suite or a model in two ways, give each a"
                " `label` in a study file.",
                run=first.name,
            )
    return plans


def _warn_of_ignored_temperature(plans: Sequence[Plan], notify: Notify) -> None:
    models = [bound for plan in plans for bound in plan.by_role.values()]
    for name in dict.fromkeys(
        bound.name
        for bound in models
        if bound.model.ignores_temperature
        and bound.record.spec.sampling.temperature is not None
        and "temperature" not in bound.record.defaulted
    ):
        notify(
            phrase(
                "{name} ignores temperature with these settings, so runs that differ only in it are"
                " the same experiment.",
                name=name,
            )
        )


def _check_keys(
    study: Study, suites: Sequence[tuple[SuiteEntry, AnySuite, SuiteRecord]], notify: Notify
) -> None:
    roles = {role for _, suite, _ in suites for role in suite.all_roles}
    known = {key for _, suite, _ in suites for key in settings.known_keys(suite.options, roles)}
    for role in sorted(study.roles.keys() - roles):
        if difflib.get_close_matches(role, roles, cutoff=0.7):
            raise InputError(unknown_name(role, roles, "role"))
        name = role.replace("_", " ")
        notify(phrase("None of these suites uses a {name}, so it is not called.", name=name))
    for _, suite, _ in suites:
        _check_roles(suite, study)
    owners: list[SuiteEntry | ModelEntry] = [*study.suites, *study.models]
    for given in (study.overrides, study.conditions, *(owner.settings for owner in owners)):
        settings.check_keys(given, known)
        for role in roles - study.roles.keys():
            if settings.under(role, given):
                raise input_error(
                    "There are settings for the {role}, but none is named.", role=role
                )


def _check_roles(suite: AnySuite, study: Study) -> None:
    taken = {MODEL_ROLE, *settings.known_keys(suite.options, ())}
    for role in suite.all_roles:
        if role in taken or not role.isidentifier():
            raise input_error(
                "The suite {suite} cannot call a role {role!r}. A role's name is one word that"
                " is not also the name of a setting.",
                suite=suite.name,
                role=role,
            )
        if role in suite.roles and role not in study.roles:
            raise input_error(
                "The suite {suite} needs a model in the role {role}. Name one with --role"
                " {role}=MODEL.",
                suite=suite.name,
                role=role,
            )


def _conditions(study: Study, suite: AnySuite) -> Iterator[dict[str, Any]]:
    known = settings.known_keys(suite.options, suite.all_roles)
    lists = {
        key: [study.overrides[key]] if key in study.overrides else values
        for key, values in study.conditions.items()
        if settings.head(key) in known
    }
    return (dict(zip(lists, cell, strict=True)) for cell in itertools.product(*lists.values()))


def entries_of(items: Sequence[Item], options: Options, files: Files) -> dict[str, Entry]:
    columns = selection.template_columns(options, items, files)
    return {
        item.id: Entry(
            item,
            extra={name: files.shown(item, name) for name in columns} or None,
            others=files.unread(item) or None,
        )
        for item in items
    }


class _Planner:
    def __init__(self, study: Study, notify: Notify, is_tour: bool) -> None:
        self._study = study
        self._notify = notify
        self._is_tour = is_tour
        self._datasets: dict[object, Dataset[Any]] = {}
        self._used_columns: set[str] = set()
        self._notes: list[Text] = []

    def plan(
        self,
        entry: SuiteEntry,
        suite: AnySuite,
        record: SuiteRecord,
        model: ModelEntry,
        varied: dict[str, Any],
    ) -> Plan:
        study = self._study
        defaults = (self._is_tour and suite.tour) or suite.defaults
        asked = {**entry.settings, **model.settings, **study.overrides, **varied}
        given = {**defaults.settings, **asked}
        options = settings.build(suite.options, given)
        if suite.settings:
            given = {**defaults.settings, **suite.settings(options), **asked}
        own = settings.build(settings.RunSettings, given)
        columns = {
            k: v for k, v in own.columns.items() if not (model.replies and k in _of_replies(suite))
        }
        limit = entry.limit or defaults.limit
        chosen_by = Selection(study.seed, limit, own.where, columns, own.sheet)
        files = Files(entry.data, chosen_by, study.base, self._datasets)
        items, data = selection.load(suite, options, files)
        self._notes += [note for note in files.notes if note not in self._notes]
        available = entries_of(items, options, files)
        weights = selection.draw(suite, options, selection.filtered(items, files), chosen_by)
        chosen = [available[name].item for name in weights]
        selection.check(suite, options, chosen, files.place, study.roles)
        if not model.replies:  # they may come from a model that saw the pictures
            files.refuse_unseen(chosen, available[chosen[0].id].extra or ())
        self._used_columns |= {
            *(name.rstrip("<>") for name in own.where),
            *(available[chosen[0].id].extra or ()),
        }

        if stand_in := suite.stand_in and suite.stand_in(options):
            if study.models:
                raise input_error(
                    "{file} holds its own replies, so name no model with it.", file=stand_in
                )
            bound = open_model(
                stand_in, {}, Absent(phrase("{file} cannot be called.", file=stand_in))
            )
            repeats = dict.fromkeys(available, 1)
        elif model.replies:
            saved = self._read_replies(model.replies, own, entry.data, suite)
            data.append(DataRecord(saved.name, digest(saved.items), len(saved.items)))
            source = (SavedTraces if suite.takes_traces else SavedReplies)(
                saved, items, self._notify
            )
            bound = open_model(f"replies/{self._short_name(model.replies)}", asked, source)
            if model.replies == entry.data:  # they are stored as calls, and not as columns too
                available = {k: e.without(saved.headers.values()) for k, e in available.items()}
            counts = {name: max(1, source.count(name)) for name in available}
            repeats = {name: min(n, entry.repeats or n) for name, n in counts.items()}
        else:
            bound = open_model(model.model, given, model.script(items) if model.script else None)
            by_suite = [k for k in settings.keys_of(Sampling) if k in given and k not in asked]
            bound = bound.with_record(defaulted=tuple(by_suite))
            repeats = dict.fromkeys(available, entry.repeats or defaults.repeats)
        entries = [
            replace(available[item.id], repeats=repeats[item.id], weight=weights[item.id])
            for item in chosen
        ]
        judges = {
            role: open_role(role, judge, given)
            for role, judge in study.roles.items()
            if role in suite.all_roles
        }
        cell = _cell(entry, varied, bound)
        stated = suite.condition(options) if suite.condition else {}
        if model.replies:  # only the user knows how they were asked for
            stated = {key: value for key, value in stated.items() if key in asked}
        manifest = Manifest(
            suite=record,
            options=msgspec.to_builtins(options),
            model=bound.record,
            judges={role: judge.record for role, judge in judges.items()},
            label=model.label,
            varied=cell,
            condition=stated | cell,
            data=tuple(data),
            selection=chosen_by,
            available=len(items),
            must_pass=count_must_pass(items),
            repeats=max(each.repeats for each in entries),
            max_failed=own.max_failed,
            rework_cost=own.rework_cost,
            grader=GRADER,
            reader=READER,
            replies=str(model.replies),
            created=now(),
            stakes_version=version("stakes"),
        )
        plan = Plan(suite, options, manifest, entries, bound, judges, available)
        return history.fit(plan, self._notify)

    def _read_replies(
        self, file: str, own: settings.RunSettings, data: str | None, suite: AnySuite
    ) -> Dataset[Any]:
        read = read_traces if suite.takes_traces else read_replies
        if (file, read) not in self._datasets:
            names = (*_of_replies(suite), *(("id", "question") if file == data else ()))
            columns = {name: header for name, header in own.columns.items() if name in names}
            sheet = own.sheet if file == data else ""
            self._datasets[file, read] = read(file, columns=columns, sheet=sheet)
        return self._datasets[file, read]

    def _short_name(self, file: str) -> str:
        """Its folder is left out, unless another replies file has the same name."""
        names = [Path(each.replies).name for each in self._study.models if each.replies]
        return Path(file).name if names.count(Path(file).name) == 1 else Path(file).as_posix()

    def tell_how_files_were_read(self) -> None:
        """Once for each file. A column is named only if no reading of the file uses it."""
        for note in self._notes:
            self._notify(note)
        used = {name.casefold() for name in self._used_columns}
        ignored: dict[str, list[str]] = {}
        for dataset in self._datasets.values():
            for note in dataset.notes:
                self._notify(note)
            before = ignored.get(dataset.name, dataset.ignored)
            ours = LISTS["drafted"]["columns"] if "drafted_as" in dataset.headers else ()
            ignored[dataset.name] = [
                name
                for name in dataset.ignored
                if name in before and name.casefold() not in used and name not in ours
            ]
        for file, columns in ignored.items():
            if columns:
                self._notify(
                    phrase(
                        "{file}: the columns {names} are not sent to the model or used in grading.",
                        file=file,
                        names=listed(columns),
                    )
                )
            for hint in hints_for_ignored(columns):
                self._notify(hint)


def _of_replies(suite: AnySuite) -> tuple[str, ...]:
    return (*_OF_REPLIES, "messages") if suite.takes_traces else _OF_REPLIES


def _cell(entry: SuiteEntry, varied: Mapping[str, Any], bound: BoundModel) -> dict[str, Any]:
    """A condition's values as they may be stored and printed."""

    def stored(key: str, value: Any) -> Any:
        if "headers" in key.split("."):
            return digest(value)[:6]
        if key == "thinking":  # which may have been written as true or false
            return bound.record.spec.sampling.thinking
        is_file = isinstance(value, str) and value.startswith("@")
        return Path(value[1:]).name if is_file else msgspec.to_builtins(value, enc_hook=str)

    label = {LABEL: entry.label} if entry.label else {}
    return label | {key: stored(key, value) for key, value in varied.items()}
