"""Training, running and scoring generators from the command line."""

import json

import pytest

from tests.support.commands import command
from tests.support.generators import SMALL_FLAGS, echo_lines, reversals


def write_lines(folder, **files):
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines))


@pytest.fixture(scope="module")
def translation_folder(tmp_path_factory):
    """Return a folder with the files `source` and `target`, and a `model` trained on them."""
    folder = tmp_path_factory.mktemp("translation")
    sources, targets = zip(*reversals(400), strict=True)
    write_lines(folder, source=sources, target=targets)
    flags = f"--epochs 20 --batch-size 32 {SMALL_FLAGS}"
    command(folder, f"train source --targets target --model seq2seq {flags} -o model")
    return folder


def test_faults_in_files_of_pairs_are_placed(tmp_path):
    write_lines(tmp_path, source=["a"] * 400, short=["A"] * 399, bad=["a\tb", "c"])
    errors = command(tmp_path, "train source --targets short --model seq2seq -o m", status=1)
    assert "has 400 lines but short has 399" in errors
    assert "bad, line 2" in command(tmp_path, "train bad --model seq2seq -o m", status=1)


def test_a_translator_is_scored(translation_folder):
    report = command(translation_folder, "eval model source --targets target --json")
    assert json.loads(report)["bleu"] > 90


def test_translating_draws_plots_that_replace_only_plots(translation_folder):
    plots = translation_folder / "plots"
    output = command(translation_folder, "generate model --beam 2 --plots plots", "a b\n\nc a\n")
    assert output == "B A\n\nA C\n"
    assert sorted(path.name for path in plots.iterdir()) == ["1.png", "3.png"]

    (plots / "2.png").write_bytes(b"a photograph")
    errors = command(translation_folder, "generate model --plots plots", "b\nc\n", status=1)
    assert "2.png: this is no plot that zengo drew" in errors  # 1.png was its own to replace.
    assert (plots / "2.png").read_bytes() == b"a photograph"


def test_the_commands_for_a_language_model(tmp_path):
    write_lines(tmp_path, text=echo_lines(600))
    command(tmp_path, f"train text --model lm --epochs 15 --truncation 12 {SMALL_FLAGS} -o m")
    assert command(tmp_path, "generate m --temperature 0", "b\n") == "then b\n"
    assert len(json.loads(command(tmp_path, "generate m --surprisal", "b then\n"))["tokens"]) == 2
    assert "perplexity 1." in command(tmp_path, "eval m text")
    assert "LanguageModel with" in command(tmp_path, "inspect m")


def test_the_commands_for_captions(pictures):
    command(
        pictures,
        f"train captions --model caption --encoder encoder --epochs 120 {SMALL_FLAGS} -o model",
    )
    assert command(pictures, "generate model", "blue.png\n\n") == "a blue square all over\n\n"
    assert "gone.png: No such file" in command(pictures, "generate model", "gone.png\n", status=1)
