# mypy: ignore-errors
"""The job as an EvalScope benchmark, since its general_qa has only BLEU and ROUGE.

Usage, in EvalScope's environment: python evalscope_sums.py URL CONCURRENCY true|false (to stream)
"""

import re
import sys

from evalscope import TaskConfig, run_task
from evalscope.api.benchmark import BenchmarkMeta, DefaultDataAdapter
from evalscope.api.dataset import Sample
from evalscope.api.registry import register_benchmark


@register_benchmark(
    BenchmarkMeta(
        name="sums",
        pretty_name="Sums",
        description="Short sums, by the last number of the reply.",
        dataset_id="items.jsonl",
        metric_list=["exact_match"],
        eval_split="test",
        prompt_template="{question}",
    )
)
class Sums(DefaultDataAdapter):
    def load_from_disk(self, **kwargs):
        return super().load_from_disk(use_local_loader=True)

    def record_to_sample(self, record):
        return Sample(input=record["question"], target=record["answer"])

    def extract_answer(self, prediction, task_state):
        found = re.match(r"(?s).*\b(\d+)", prediction)
        return found[1] if found else ""


if __name__ == "__main__":
    run_task(
        TaskConfig(
            model="scripted",
            eval_type="openai_api",
            api_url=sys.argv[1],
            api_key="none",
            datasets=["sums"],
            dataset_hub="local",
            eval_batch_size=int(sys.argv[2]),
            generation_config={"stream": sys.argv[3] == "true"},
            work_dir="out",
            no_timestamp=True,
        )
    )
