"""Raw documents: accuracy at character offsets, and speed beside spaCy, UDPipe and nlpo3.

    python benchmarks/documents.py [accuracy|tagging|segmenting]... [--dev]

With --dev, accuracy is measured on dev data. The `bench-documents` extra has the peers.
"""

import gzip
import itertools
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import heading, row, seconds, versus
from japanese import unpack
from raw_texts import (
    column_sentences,
    documents_of,
    english_space,
    f1,
    no_space,
    treebank_paragraphs,
)
from workloads import DATA

import zengo

PART = "dev" if "--dev" in sys.argv else "test"
BC5CDR = {
    "train": "bc5cdr/train.tsv.gz",
    "dev": "bc5cdr/devel.tsv.gz",
    "test": "bc5cdr/test.tsv.gz",
}
RESUME = {part: f"resume_ner/{part}.char.bmes.gz" for part in BC5CDR}
EWT = {part: f"ud_english_ewt/en_ewt-ud-{part}.conllu.gz" for part in BC5CDR}
THAI = {part: f"ud_thai_tud/th_tud-ud-{part}.conllu.gz" for part in BC5CDR}


def offsets_of(segment_lists, width=2):
    return [[segment[:width] for segment in segments] for segments in segment_lists]


def entities(name, files, space_before):
    tagger = zengo.Tagger().fit(DATA / files["train"], dev=DATA / files["dev"])
    texts, gold = zip(*documents_of(column_sentences(files[PART]), space_before), strict=True)
    found = offsets_of((document.spans for document in tagger.annotate(texts)), width=3)
    row(name, f"{f1(gold, found):.2f}", f"{100 * tagger.evaluate(DATA / files[PART])['f1']:.2f}")


def treebank(name, files, has_paragraphs):
    tagger = zengo.Tagger().fit(DATA / files["train"])
    texts, words, sentences = zip(*treebank_paragraphs(files[PART]), strict=True)
    documents = tagger.annotate(texts)
    found_words = offsets_of(document.tokens for document in documents)
    row(f"{name}, words", f"{f1(offsets_of(words), found_words):.2f}", "")
    if has_paragraphs:
        found = offsets_of(document.sentences for document in documents)
        row(f"{name}, sentences", f"{f1(sentences, found):.2f}", "")
    tags = offsets_of((document.spans for document in documents), width=3)
    on_gold_tokens = 100 * tagger.evaluate(DATA / files[PART])["accuracy"]
    row(f"{name}, UPOS", f"{f1(words, tags):.2f}", f"{on_gold_tokens:.2f}")


def accuracy(folder):
    heading("corpus", "from raw text", "from gold tokens")
    entities("BC5CDR, entities", BC5CDR, english_space)
    entities("Chinese résumés, entities", RESUME, no_space)
    treebank("EWT", EWT, has_paragraphs=True)
    treebank("Thai TUD", THAI, has_paragraphs=False)
    unpack(folder)
    segmenter = zengo.Segmenter().fit(folder / "kwdlc.train.knp", dev=folder / "kwdlc.dev.knp")
    scores = segmenter.evaluate(folder / f"kwdlc.{PART}.knp")["levels"]["words"]
    row("KWDLC, words", f"{100 * scores['f1']:.2f}", "")


def trained_spacy(documents):
    """A pipeline of spaCy's default `ner` alone, after one pass over some documents."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = []
    for text, spans in documents:
        gold = nlp.make_doc(text)
        found = (gold.char_span(start, end, label) for start, end, label in spans)
        gold.ents = [span for span in found if span is not None]
        examples.append(spacy.training.Example(nlp.make_doc(text), gold))
    optimizer = nlp.initialize(lambda: examples)
    for example in examples:
        nlp.update([example], sgd=optimizer)
    return nlp


def command(*arguments):
    line = [sys.executable, "-m", "zengo", *map(str, arguments)]
    subprocess.run(line, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def tagging(folder):
    nlp = trained_spacy(documents_of(column_sentences(BC5CDR["train"]), english_space)[:100])
    plain = zengo.Tagger().fit(DATA / BC5CDR["train"])
    by_threshold = zengo.Tagger(decoding=0.35).fit(DATA / BC5CDR["train"])
    sentences = [each for part in ("dev", "test") for each in column_sentences(BC5CDR[part])]
    while sum(len(words) for words, _ in sentences) < 1_000_000:
        sentences += random.Random(len(sentences)).sample(sentences, 1000)
    texts = [text for text, _ in documents_of(sentences, english_space)]

    def spacy_in_bulk():
        return [document.ents for document in nlp.pipe(texts, batch_size=16, n_process=2)]

    heading("work", "spaCy", "zengo", "ratio")
    theirs = seconds(spacy_in_bulk)
    row("a million tokens", *versus(theirs, seconds(lambda: plain.annotate(texts))))
    row("the same, by a threshold", *versus(theirs, seconds(lambda: by_threshold.annotate(texts))))
    (folder / "texts").mkdir()
    for number, text in enumerate(texts):
        (folder / "texts" / f"{number}.txt").write_text(text)
    plain.save(folder / "model")
    whole_process = seconds(lambda: command("tag", folder / "model", folder / "texts"))
    row(f"the same, by `zengo tag` on {len(texts):,} files", *versus(theirs, whole_process))

    long = [paragraph for text in texts[:100] for paragraph in text.split("\n\n")]
    short = [text for text, *_ in treebank_paragraphs(EWT["test"])[:300]]
    for name, paragraphs in {"100 tokens": long, "web text": short}.items():

        def each_call(function, paragraphs=paragraphs):
            return seconds(lambda: list(map(function, paragraphs))) / len(paragraphs)

        theirs = each_call(lambda text: nlp(text).ents)
        ours = each_call(lambda text: plain.annotate([text]))
        row(f"one paragraph a call, {name}", *versus(theirs, ours))
        ours = each_call(lambda text: by_threshold.annotate([text]))
        row("the same, by a threshold", *versus(theirs, ours))


def trained_udpipe(folder):
    """UDPipe's tokeniser at its default size. Its speed does not depend on how long it trains."""
    from ufal import udpipe

    reader = udpipe.InputFormat.newConlluInputFormat()
    with gzip.open(DATA / EWT["dev"], "rt", encoding="utf-8") as file:
        reader.setText(file.read())
    sentences = udpipe.Sentences()
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.push_back(sentence)
    model = udpipe.Trainer.train("morphodita_parsito", sentences, [], "epochs=1", "none", "none")
    (folder / "udpipe").write_bytes(model)
    return udpipe.Model.load(str(folder / "udpipe"))


def segmenting(folder):
    import nlpo3
    from ufal import udpipe

    model = trained_udpipe(folder)
    tokeniser = model.newTokenizer(model.DEFAULT)

    def by_udpipe(text):  # It only finds the words, and makes no Python strings of them.
        tokeniser.setText(text)
        while tokeniser.nextSentence(udpipe.Sentence()):
            pass

    thai_words = {
        text[a:b] for text, words, _ in treebank_paragraphs(THAI["train"]) for a, b, _ in words
    }
    (folder / "thai").write_text("\n".join(thai_words), encoding="utf-8")
    nlpo3.load_dict(str(folder / "thai"), "thai")

    heading("work", "peer", "its time", "zengo", "ratio")
    for language, files, name, peer, copies in [
        ("English", EWT, "UDPipe", by_udpipe, 8),
        ("Thai", THAI, "nlpo3", lambda text: nlpo3.segment(text, "thai"), 30),
    ]:
        segmenter = zengo.Segmenter().fit(DATA / files["train"])
        once = [text for part in ("dev", "test") for text, *_ in treebank_paragraphs(files[part])]
        texts = once * copies
        theirs = seconds(lambda peer=peer, texts=texts: list(map(peer, texts)))
        ours = seconds(lambda segmenter=segmenter, texts=texts: segmenter.split(texts))
        row(f"{language}, {sum(map(len, texts)):,} characters", name, *versus(theirs, ours))
        ours = seconds(lambda segmenter=segmenter, once=once: [segmenter.split([x]) for x in once])
        row("one text a call", name, *versus(theirs / len(texts), ours / len(once)))

    texts, words, _ = zip(*treebank_paragraphs(THAI["test"]), strict=True)
    found = [word_offsets(nlpo3.segment(text, "thai")) for text in texts]
    print(
        f"\nnlpo3 with the training words has a Thai word F1 of {f1(offsets_of(words), found):.2f}."
    )


def word_offsets(words):
    edges = list(itertools.accumulate(map(len, words), initial=0))
    return [
        pair for pair, word in zip(itertools.pairwise(edges), words, strict=True) if word.strip()
    ]


if __name__ == "__main__":
    parts = {each.__name__: each for each in (accuracy, tagging, segmenting)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in [each for each in sys.argv[1:] if each in parts] or parts:
            parts[name](Path(scratch))
