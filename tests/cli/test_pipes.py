"""Commands answer a pipe as it comes, and as they would answer a file."""

import json
import time

import pytest

import zengo
from tests.support.commands import command, last_words, running
from tests.support.miniature import write_dictionary
from tests.support.synthetic import CONLLU, column_text, entity_corpus


def numbered_lines(tokens):
    return "".join(f"{number} {token}\n" for number, token in enumerate(tokens, 1)) + "\n"


TOKENS, LABELS = entity_corpus(12, seed=1)
SENTENCES = [column_text([tokens], [labels]) for tokens, labels in zip(TOKENS, LABELS, strict=True)]
REQUESTS = {
    "raw text": [" ".join(tokens) + "\n" for tokens in TOKENS],
    "columns": ["-DOCSTART- O\n\n" + SENTENCES[0], *SENTENCES[1:]],
    "bare tokens": [column_text([tokens]) for tokens in TOKENS],
    "numbered": [numbered_lines(tokens) for tokens in TOKENS],
    "hash first": ["# Anna flew to Oslo\n", "Bo lives in Lima .\n"],
    "JSON Lines": [json.dumps({"tokens": tokens}) + "\n" for tokens in TOKENS],
    "CoNLL-U": [CONLLU] * 3,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipes")
    zengo.Tagger().fit(*entity_corpus(100)).save(folder / "model")
    zengo.CRF().fit([[["w=a"], ["w=b"]]], [["A", "B"]]).save(folder / "features")
    write_dictionary(folder / "dictionary")
    return folder


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def converse(folder, line, requests):
    """Check that each request is answered before the next is sent, just as a file would be."""
    (folder / "whole").write_text("".join(requests), encoding="utf-8")
    expected = command(folder, f"{line} whole")
    assert expected
    answers = ""
    with running(folder, line) as process:
        for request in requests:
            send(process, request)
            answers += "".join(process.stdout.readline() for _ in range(request.count("\n")))
        process.stdin.close()
        assert process.stdout.read() == ""
        assert process.wait() == 0
    assert answers == expected


@pytest.mark.parametrize("kind", REQUESTS)
def test_tag_answers_each_sentence(folder, kind):
    converse(folder, "tag model", REQUESTS[kind])


def test_features_and_japanese_are_answered_too(folder):
    converse(folder, "tag features", ["A\tw=b\nA\tw=a\n\n"] * 3)
    converse(folder, "analyze -d dictionary -O wakati", ["にわとりと犬\n", "猫\n"])


@pytest.mark.parametrize("text", ["-DOCSTART- O\n\n" + SENTENCES[0], CONLLU])
def test_a_sentence_that_comes_line_by_line_is_kept_whole(folder, text):
    with running(folder, "tag model") as process:
        for line in text.splitlines(keepends=True):
            send(process, line)
            time.sleep(0.25)
        process.stdin.close()
        assert process.stdout.read() == command(folder, "tag model", text)


def test_a_mistake_ends_the_command_while_the_pipe_is_open(folder):
    with running(folder, "tag model") as process:
        send(process, REQUESTS["JSON Lines"][0])
        assert process.stdout.readline()
        send(process, "{broken\n")
        assert process.wait() == 1
        assert "line 2: not one JSON object" in process.stderr.read()


def test_a_format_that_proves_wrong_is_an_error_and_can_be_named(folder):
    first = "Anna NNP\n"
    rest = "lives VBZ\nin IN\nOslo NNP\n\nBo NNP\nlives VBZ\n\n"
    with running(folder, "tag model") as process:
        send(process, first)
        assert json.loads(process.stdout.readline())["text"] == "Anna NNP"
        send(process, rest)
        assert process.wait() == 1
        [message] = last_words(process.stderr.read())
    assert "name the --format" in message
    converse(folder, "tag model --format columns", [first + rest])


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("International NNP B-ORG\n", "a DT O\nb NN O\n\n"),
        ("1\tHi" + "\t_" * 8 + "\n\n", "1\tAnna" + "\t_" * 7 + "\tname=B-PER\n\n"),
    ],
    ids=["shown only at the end", "another key of MISC"],
)
def test_no_answer_that_a_file_would_not_give_ends_well(folder, first, rest):
    with running(folder, "tag model") as process:
        send(process, first)
        assert process.stdout.readline()
        send(process, rest)
        process.stdin.close()
        assert process.wait() == 1
        assert "its start was read as" in process.stderr.read()
