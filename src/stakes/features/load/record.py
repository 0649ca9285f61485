"""One model's load test as an ordinary run in a folder, brought up to date after each level."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from msgspec.structs import asdict, replace

from stakes.chat import Episode, Transcript, Turn
from stakes.features.load import findings
from stakes.features.load.driver import LevelResult, Sample
from stakes.features.load.measures import measure, meets
from stakes.features.load.prompts import Prompts
from stakes.features.load.views import views
from stakes.features.load.workload import Workload
from stakes.metrics import Metrics
from stakes.outcomes import Outcome
from stakes.plan.plan import BoundModel, now
from stakes.rows import Grade
from stakes.store.manifest import Manifest, Selection, SuiteRecord, Summary, digest
from stakes.store.records import MODEL_ROLE, Store
from stakes.store.values import Call, StoredItem
from stakes.text import Text, phrase
from stakes.views import View

SUITE = SuiteRecord(
    "load",
    "",
    digest(["load", 1]),
    phrase("Load"),
    phrase("How fast is it, and how much can it take?"),
    layer="speed",
)


def describe(
    bound: BoundModel, workload: Workload, prompts: Prompts, input_tokens: int | None
) -> Manifest:
    """The options hold all that would make a comparison unfair."""
    levels, is_open = workload.levels, workload.kind == "rate"
    options = {
        workload.kind: ",".join(level.label for level in levels),
        "requests": ",".join(str(level.requests) for level in levels),
        "warmup": ",".join(str(level.warmup) for level in levels),
        "arrivals": workload.options.arrivals if is_open else None,
        "input_tokens": input_tokens,
        "prompts": None if input_tokens else prompts.record.digest[:12],
        "system": workload.options.system,
        "target": ",".join(map(str, workload.targets)) or None,
    }
    return Manifest(
        suite=SUITE,
        options={name: value for name, value in options.items() if value is not None},
        model=bound.record,
        data=(replace(prompts.record, rows=prompts.record.rows or workload.calls),),
        selection=Selection(workload.seed),
        available=workload.requests,
        repeats=1,
        created=now(),
        stakes_version=version("stakes"),
    )


class Record:
    def __init__(
        self, store: Store, bound: BoundModel, manifest: Manifest, workload: Workload
    ) -> None:
        self.bound = bound
        self._store = store
        self._manifest = manifest
        self._workload = workload
        self._stages: list[LevelResult] = []
        self._run = store.add_run(manifest)
        store.select_items(self._run, self._items())
        self.save()

    @property
    def has_served(self) -> bool:
        return any(stage.served for stage in self._stages)

    def note_facts(self, facts: dict[str, str]) -> None:
        model = self.bound.with_record(facts=self.bound.record.facts | facts).record
        self._manifest = replace(self._manifest, model=model)

    def add(self, stage: LevelResult) -> None:
        self._stages.append(stage)
        for sample in stage.warmup:
            self._save_call("warm-up", sample)
        for sample in stage.samples:
            item = str(stage.level.first + sample.number + 1)
            call = self._save_call(item, sample)
            replies = {call: sample.reply} if sample.reply else {}
            turns = [Turn(message.role, message.content) for message in sample.messages]
            turns += [Turn("assistant", sample.reply.text, sample.reply)] if sample.reply else []
            self._store.save_episode(
                self._run, item, 0, Episode((Transcript(tuple(turns)),)), replies
            )
            self._store.save_grades(self._run, item, 0, [self._grade(stage, sample)], {})

    def save(self, stopped: Text = "") -> None:
        stages, workload = self._stages, self._workload
        metrics, measures = measure(stages, workload, is_priced=bool(self.bound.pricing))
        finished = [stage for stage in stages if stage.is_finished]
        # Errors under load are a result. An endpoint that never answered was not measured.
        complete = len(finished) == len(workload.levels) and self.has_served
        is_set = "input_tokens" in self._manifest.options
        length = self.bound.record.spec.sampling.max_tokens if is_set else None
        shown: list[View] = [] if complete else [findings.unfinished(stages, workload, stopped)]
        shown += findings.findings(finished, Metrics(metrics), workload, length)
        shown += views([stage.level for stage in finished], Metrics(metrics))
        samples = [sample for stage in stages for sample in stage.samples]
        counts = Counter(sample.outcome for sample in samples)
        times = [sample.at for sample in samples]
        summary = Summary(
            complete=complete,
            items=workload.requests,
            counts={outcome.value: counts[outcome] for outcome in Outcome if counts[outcome]},
            pending=workload.requests - len(samples),
            metrics=metrics,
            views=shown,
            served=sorted({s.reply.served for s in samples if s.reply} - {""}),
            opening=samples[0].messages if samples else (),
            called=(min(times), max(times)) if times else None,
        )
        self._store.save_manifest(self._run, self._manifest)
        self._store.save_summary(self._run, summary, measures)
        self._store.commit()

    def _items(self) -> Iterator[StoredItem]:
        """An item is a place in the order of sending, so that any two tests can be compared."""
        for number in range(1, self._workload.requests + 1):
            name = str(number)
            yield StoredItem(name, name, 1, name, f'{{"id":"{name}"}}', "null", 1.0)

    def _save_call(self, item: str, sample: Sample) -> int:
        # With no key, no run can ever replay it.
        call = Call(self._run, MODEL_ROLE, "", item, 0, sample.at, 0, sample.reply)
        return self._store.save_call(
            replace(call, error=sample.error or None, usage=sample.usage, cost=sample.cost)
        )

    def _grade(self, stage: LevelResult, sample: Sample) -> Grade:
        level, targets = stage.level, self._workload.targets
        amount = level.amount if level.kind == "rate" else int(level.amount)
        detail = {
            level.kind: amount,
            **asdict(sample.timing),
            "output_tokens": sample.usage.output if sample.usage else None,
            **({"within_target": meets(sample, targets)} if targets else {}),
        }
        labels = (f"{level.kind}={level.label}",)
        return Grade(sample.outcome, detail=detail, labels=labels, error=sample.error)
