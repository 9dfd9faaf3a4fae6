# SHIM
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.tasks.tagging.tagger import Tagger


class Input(NamedTuple):
    paths: list[str]
    options: Any
    unlabelled: str | None = None
    client: Any = None

    def keywords(self) -> dict[str, Any]:
        reading = self.options.corpus_options()
        del reading["tokens"]
        return {"client": self.client, **reading}


def ready_tagger(
    model: Any, path: str, jobs: Any, device: str, dictionary: Any, user: Any, encoding: Any
) -> Tagger:
    if not isinstance(model, Tagger):
        cause = "reads Python features or arrays, not files; use zengo.load"
        if hasattr(model, "generate"):
            cause = "is no tagger; use zengo generate"
        elif hasattr(model, "analyze"):
            cause = "is a dictionary; use zengo analyze -d"
        raise InputError(f"{path}: this model {cause}")
    model.n_jobs = jobs
    return model.to(device).with_dictionary(dictionary, user or (), encoding=encoding)


def tag_files(tagger: Tagger, given: Input, jsonl: bool, top: Any, counted: list[str]) -> None:
    keywords: dict[str, Any] = given.keywords() | {"unlabelled": given.unlabelled}
    tagger.tag_files(given.paths, jsonl=jsonl, top=top, count=counted, **keywords)


def tag_stream(tagger: Tagger, path: str, encoding: Any) -> None:
    tagger.stream_file(path, encoding=encoding)


def count_files(tagger: Tagger, given: Input, labels: list[str]) -> Any:
    return tagger.count_files(given.paths, labels, **given.keywords())
