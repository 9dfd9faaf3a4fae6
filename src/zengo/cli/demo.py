"""`zengo demo`."""

import time
from importlib import metadata

import zengo
from zengo.cli.progress import progress_bar
from zengo.cli.tables import print_table
from zengo.cli.training import training_progress


def run_demo() -> None:
    try:
        package = metadata.distribution("turkish-treebanks")
    except metadata.PackageNotFoundError:
        command = 'pip install ".[demo]"'
        raise zengo.InputError(
            f"the demo needs its data; in zengo's folder run {command}"
        ) from None
    paths = (str(package.locate_file(f"data/{part}.conllu")) for part in ("web", "wiki"))
    sentences = [sentence for path in paths for sentence in zengo.read(path)]
    held_out = sentences[::10]
    training = [sentence for s, sentence in enumerate(sentences) if s % 10]
    print("Parts of speech from the Turkish Web Treebank (Google, Apache-2.0)", flush=True)

    started = time.perf_counter()
    with progress_bar("training") as update:
        tagger = zengo.Tagger().fit(training, progress=training_progress(update))
    print(f"Trained on {len(training):,} sentences in {time.perf_counter() - started:.1f} s")
    accuracy = tagger.evaluate(held_out)["accuracy"]
    print(f"Accuracy on {len(held_out):,} held-out sentences: {100 * accuracy:.2f}%\n")

    example = next(sentence for sentence in held_out if 10 <= len(sentence) <= 14)
    [predicted], [confidences] = tagger.predict([example]), tagger.confidences([example])
    rows = zip(example.tokens, predicted, confidences, example.labels or [], strict=True)
    print_table(("token", "predicted", "confidence", "treebank"), rows)
    print("\nNext, on your own data: zengo train TRAIN --dev DEV -o MODEL")
