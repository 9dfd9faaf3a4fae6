"""The options of `zengo train`. Those left out keep the model's own default."""

from typing import Annotated, Any

from typer import Argument, Option

import zengo
from zengo.cli.cluster import connected
from zengo.cli.options import (
    Cluster,
    Column,
    Dictionary,
    Encoding,
    Format,
    Images,
    InputColumns,
    Jobs,
    LabelNames,
    Offsets,
    Scheme,
    SkipBadRows,
    Targets,
    Tokens,
    UserDictionaries,
    WordColumn,
)

_MODELS = (
    "A tagger: crf, hmm, bilstm, bigru, bielman, lstm, gru, elman, jordan, peephole, sigmapi, "
    "window, cnn, forward, backward, lookahead, merged, bidirectional, or a stack such as "
    "cnn+bilstm. A Japanese dictionary: morph. A generator: g2p, lm, seq2seq or caption."
)
#: The options that say what to read and where to write, and are not the model's.
_FILES = "corpus", "output", "dev", "model", "encoding", "jobs", "cluster"
_SWITCHES = "whole_sequence", "from_scratch", "skip_bad_rows", "crfsuite"


def _for(models: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=f"[{models}] {text}", metavar=metavar, show_default=False)


def _net(text: str, *names: str, metavar: str | None = None) -> Any:
    return _for("networks", text, *names, metavar=metavar)


def train(
    corpus: Annotated[
        list[str], Argument(metavar="TRAIN...", help="The corpus: files or folders.")
    ],
    output: Annotated[str, Option("--output", "-o", help="The model file to write.")],
    dev: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Held-out labelled data, used to choose the settings. May be repeated.",
        ),
    ] = None,
    model: Annotated[str, Option(help=_MODELS)] = "crf",
    format: Format = "auto",
    column: Column = None,
    word_column: WordColumn = None,
    input_columns: InputColumns = None,
    label_names: LabelNames = None,
    tokens: Tokens = "auto",
    offsets: Offsets = "auto",
    encoding: Encoding = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    scheme: Scheme = "auto",
    gazetteer: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A list of phrases, as a feature. May be repeated."),
    ] = None,
    decoding: Annotated[
        str | None, Option(help="auto, viterbi, or the probability above which to predict a span.")
    ] = None,
    unlabelled: Annotated[
        str | None, Option(metavar="MARK", help="The label that means a token has none.")
    ] = None,
    c1: Annotated[float | None, _for("crf, morph", "Fix the L1 penalty.", "--c1")] = None,
    c2: Annotated[float | None, _for("crf, morph", "Fix the L2 penalty.", "--c2")] = None,
    max_iterations: Annotated[
        int | None, Option(min=1, help="[crf, hmm, morph] For each fit.")
    ] = None,
    objective: Annotated[
        str | None, _for("crf, morph", "auto, likelihood, softmax-margin or f1.")
    ] = None,
    template: Annotated[str | None, _for("crf", "CRF++ feature templates.", metavar="FILE")] = None,
    algorithm: Annotated[str | None, _for("CRFsuite data", "lbfgs, l2sgd, ap, pa or arow.")] = None,
    crfsuite: Annotated[
        bool, _for("CRFsuite data", "Write CRFsuite's format.", "--crfsuite")
    ] = False,
    unlabelled_text: Annotated[
        str | None, _for("hmm", "Go on with EM on this.", metavar="FILE")
    ] = None,
    text_weight: Annotated[float | None, _for("hmm", "Its weight, against 1 for TRAIN.")] = None,
    dictionary: Dictionary = None,
    user: UserDictionaries = None,
    skip_bad_rows: SkipBadRows = False,
    from_scratch: Annotated[
        bool, _for("morph", "Forget the dictionary's costs.", "--from-scratch")
    ] = False,
    epochs: Annotated[int | None, _net("Passes over the data.")] = None,
    minutes: Annotated[float | None, _net("Train for this long.")] = None,
    patience: Annotated[int | None, _net("Stop after this many epochs with no gain.")] = None,
    batch_size: Annotated[int | None, _net("Sequences in a step.")] = None,
    learning_rate: Annotated[float | None, _net("Adam's rate at its highest.")] = None,
    seed: Annotated[int | None, _net("Of all random numbers.")] = None,
    device: Annotated[str | None, _net("cpu, cuda, cuda:1, mps...")] = None,
    precision: Annotated[str | None, _net("auto, float32 or bfloat16.")] = None,
    cell: Annotated[str | None, _net("lstm, gru, elman, jordan, peephole or sigmapi.")] = None,
    hidden: Annotated[int | None, _net("Units in a layer, or in each direction.")] = None,
    layers: Annotated[int | None, _net("Layers in each context.")] = None,
    activation: Annotated[str | None, _net("tanh, sigmoid or relu.")] = None,
    embedding: Annotated[int | None, _net("The size of a word's learnt vector.")] = None,
    dropout: Annotated[float | None, _net("The share of units dropped in training.")] = None,
    truncation: Annotated[int | None, _net("Steps that a gradient goes back in time.")] = None,
    decay: Annotated[float | None, _net("What a Jordan cell's context keeps a step.")] = None,
    output_layer: Annotated[str | None, _net("auto, crf or softmax.")] = None,
    reach: Annotated[int | None, _net("Tokens on each side of a window or filter.")] = None,
    lookahead: Annotated[int | None, _net("Tokens that a forward network reads ahead.")] = None,
    inputs: Annotated[str | None, _net("auto, words, or frames (columns of numbers).")] = None,
    characters: Annotated[int | None, _net("Filters over a word's characters, or 0.")] = None,
    vectors: Annotated[str | None, _net("Word vectors, as text.", metavar="FILE")] = None,
    encoder: Annotated[str | None, _net("A Hugging Face model or folder.", metavar="NAME")] = None,
    whole_sequence: Annotated[bool, _net("One label for each line.", "--whole-sequence")] = False,
    tagger: Annotated[str | None, _for("g2p", "The tagger that labels the letters.")] = None,
    level: Annotated[str | None, _for("generators", "auto, words or characters.")] = None,
    min_count: Annotated[int | None, _for("generators", "Rarer words are unknown.")] = None,
    attention: Annotated[
        bool | None, _for("seq2seq, caption", "On by default.", "--attention/--no-attention")
    ] = None,
    smoothing: Annotated[float | None, _for("seq2seq, caption", "Label smoothing.")] = None,
    targets: Targets = None,
    dev_targets: Targets = None,
    images: Images = None,
) -> None:
    """Train a model. With --dev, settings left open are chosen on that file.

    A network that is stopped leaves OUTPUT.checkpoint, and the same command resumes from it.
    """
    given = dict(locals())
    given |= {
        name: None for name in ("scheme", "format", "tokens", "offsets") if given[name] == "auto"
    }
    given |= {name: None for name in _SWITCHES if not given[name]}
    options = {name: x for name, x in given.items() if name not in _FILES and x is not None}

    from zengo.cli.data import Data
    from zengo.cli.encoding import encodings
    from zengo.cli.jobs import train_model

    if cluster is not None and model not in ("crf", "hmm"):
        raise zengo.InputError("--cluster trains crf and hmm models")
    data = Data(corpus, encodings(encoding))
    held_out = Data(dev, data.encoding) if dev else None
    with connected(cluster) as client:
        train_model(model, data, held_out, output, options, jobs, client)
