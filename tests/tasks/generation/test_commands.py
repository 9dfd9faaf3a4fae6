"""Training, running and scoring generators from the command line."""

import json

from tests.support.commands import command
from tests.support.generators import SMALL_FLAGS, echo_lines, reversals


def test_the_commands_for_text(tmp_path):
    sources, targets = zip(*reversals(400), strict=True)
    files = {
        "source": sources,
        "target": targets,
        "short": targets[1:],
        "text": echo_lines(600),
        "bad": ["a\tb", "c"],
    }
    for name, content in files.items():
        (tmp_path / name).write_text("\n".join(content))
    assert "has 400 lines but short has 399" in command(
        tmp_path, "train source --targets short --model seq2seq -o m", status=1
    )
    assert "bad, line 2" in command(tmp_path, "train bad --model seq2seq -o m", status=1)
    command(
        tmp_path,
        f"train source --targets target --model seq2seq --epochs 20 --batch-size 32 {SMALL_FLAGS} -o m",
    )
    assert (
        command(tmp_path, "generate m --beam 2 --plots pictures", "a b\n\nc a\n") == "B A\n\nA C\n"
    )
    assert sorted(path.name for path in (tmp_path / "pictures").iterdir()) == ["1.png", "3.png"]
    (tmp_path / "pictures" / "2.png").write_bytes(b"a photograph")
    errors = command(tmp_path, "generate m --plots pictures", "b\nc\n", status=1)
    assert "2.png: this is no plot that zengo drew" in errors  # 1.png was its own to replace.
    assert (tmp_path / "pictures" / "2.png").read_bytes() == b"a photograph"
    assert json.loads(command(tmp_path, "eval m source --targets target --json"))["bleu"] > 90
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
