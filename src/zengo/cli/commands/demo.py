"""`zengo demo`."""

import time
from importlib import metadata

import zengo
from zengo.base.errors import InputError
from zengo.cli.parsing.command import command
from zengo.cli.terminal.progress import progress_display
from zengo.cli.terminal.results import print_table
from zengo.tasks.progress import fit_callback

#: One sentence in so many is held out.
_HELD_OUT_STEP = 10
#: The sentence that is shown is long enough to be of interest, and short enough for one screen.
_EXAMPLE_LENGTHS = range(10, 15)


@command(examples=["zengo demo"])
def demo_command() -> None:
    """Train a part-of-speech tagger on a real treebank, score it and show it at work.

    The treebank comes with the extra named demo. No file is written.
    """
    sentences = _read_treebank()
    held_out = sentences[::_HELD_OUT_STEP]
    training = [sentence for index, sentence in enumerate(sentences) if index % _HELD_OUT_STEP]
    print("Parts of speech from the Turkish Web Treebank (Google, Apache-2.0)", flush=True)

    start_time = time.perf_counter()
    with progress_display("training") as progress:
        # No raw text is tagged here, so a segmenter would be learnt for nothing.
        tagger = zengo.Tagger(tokens="rules").fit(training, progress=fit_callback(progress))
    print(f"Trained on {len(training):,} sentences in {time.perf_counter() - start_time:.1f} s")
    accuracy = tagger.evaluate(held_out)["accuracy"]
    print(f"Accuracy on {len(held_out):,} held-out sentences: {100 * accuracy:.2f}%\n")

    example = next(sentence for sentence in held_out if len(sentence) in _EXAMPLE_LENGTHS)
    [predicted] = tagger.predict([example])
    [confidences] = tagger.confidences([example])
    assert isinstance(confidences, list)  # Only a tagger of whole sequences gives one number.
    rows = zip(example.tokens, predicted, confidences, example.labels or [], strict=True)
    print_table(("token", "predicted", "confidence", "treebank"), rows)
    print("\nNext, on your own data: zengo train TRAIN --dev DEV -o MODEL")


def _read_treebank() -> "list[zengo.Sentence]":
    try:
        package = metadata.distribution("turkish-treebanks")
    except metadata.PackageNotFoundError:
        remedy = 'pip install ".[demo]"'
        raise InputError(f"the demo needs its data; in zengo's folder run {remedy}") from None
    paths = [str(package.locate_file(f"data/{genre}.conllu")) for genre in ("web", "wiki")]
    return [sentence for path in paths for sentence in zengo.read(path)]
