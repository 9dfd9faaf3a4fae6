"""Read and write CRFsuite's model format.

All numbers are little-endian. A header gives the offsets of five blocks::

    features              for each: its kind, its attribute or previous label, its label, its weight
    labels, attributes    their names, each in a `cqdb` table
    label references      for each label, the ids of the transitions from it
    attribute references  for each attribute, the ids of its state features

The references only repeat what the features say, so they are written for CRFsuite and never read.
"""

import struct
from typing import NamedTuple

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array, bounds_of, joined_ranges, segment_ids
from zengo.base.errors import InputError
from zengo.base.labels import MOST_LABELS
from zengo.base.modelfile import CRFSUITE_MAGIC, checking, require
from zengo.base.strings import Strings, Vocabulary, as_bytes
from zengo.base.writing import FilePath
from zengo.crf.crfsuite.cqdb import read_cqdb, write_cqdb
from zengo.crf.model import CRFModel
from zengo.crf.state_weights import StateWeights
from zengo.engine import make_transitions

_HEADER = struct.Struct("<4sI4s9I")
_MODEL_TYPE = b"FOMC"  # A first-order Markov CRF.
_VERSION = 100
#: The features and the references begin with a tag, their size in bytes and their count.
_BLOCK_HEADER = struct.Struct("<4s2I")
_NUMBER = np.dtype("<u4")
_LARGEST_FILE = 2**32 - 1

_FEATURE = np.dtype([("kind", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])
_STATE = 0
_TRANSITION = 1
#: No training gives a weight this large, and sums of such weights could overflow.
_WEIGHT_LIMIT = 1e100
#: CRFsuite leaves room for references from a start and an end label, and never uses it.
_UNUSED_LABEL_REFERENCES = 2


class _Header(NamedTuple):
    """The file's header. The names are those that `crfsuite dump` prints."""

    magic: bytes
    size: int
    type: bytes
    version: int
    num_features: int  # CRFsuite always leaves it 0.
    num_labels: int
    num_attrs: int
    off_features: int
    off_labels: int
    off_attrs: int
    off_labelrefs: int
    off_attrrefs: int


def read_model(path: FilePath) -> CRFModel:
    """Return the model in a file of CRFsuite's, or in one that `zengo.CRF` saved."""
    return model_from_bytes(modelfile.read_bytes(path), path)


def model_from_bytes(data: bytes, source: object) -> CRFModel:
    """Return the model in the bytes of either kind of file. Messages call them `source`."""
    if data.startswith(CRFSUITE_MAGIC):
        return from_crfsuite(data, source)
    contents = modelfile.from_bytes(data, source)
    if contents.kind != "crf":
        raise InputError(f"{source} holds a {contents.kind}; open it with zengo.load")
    with checking(source):
        return CRFModel.from_contents(contents)


def from_crfsuite(data: bytes, source: object) -> CRFModel:
    """Return the model in the bytes of a CRFsuite file. Messages call them `source`."""
    with checking(source):
        header = _read_header(data)
        features = _read_features(data, header)
        array = as_bytes(data)
        labels = read_cqdb(array[header.off_labels :], header.num_labels).tolist()
        names = read_cqdb(array[header.off_attrs :], header.num_attrs)
        names.joined()  # This raises for names that are not UTF-8, which would match no feature.
        attributes = Vocabulary(names)
        require(attributes.size == names.size and len(set(labels)) == len(labels), "names")

    transitions = features[features["kind"] == _TRANSITION]
    matrix = np.zeros((len(labels), len(labels)))
    matrix[transitions["source"], transitions["label"]] = transitions["weight"]

    states = features[features["kind"] == _STATE]
    states = states[np.argsort(states["source"], kind="stable")]
    weights = StateWeights(
        bounds=bounds_of(np.bincount(states["source"], minlength=attributes.size)),
        labels=states["label"].astype(np.int16),
        values=states["weight"].astype(np.float64),
    )
    return CRFModel(list(labels), attributes, weights, make_transitions(matrix))


def to_crfsuite(model: CRFModel) -> bytes:
    """Return the bytes of a model's file, in which its labels are strings."""
    labels = _label_names(model)
    distinct_labels, _ = labels.distinct()
    if distinct_labels.size < labels.size:
        raise InputError("CRFsuite's labels are strings, and two of these would be the same")
    if _holds_nul(labels) or _holds_nul(model.attributes.strings):
        raise InputError("a label or an attribute holds a NUL, which CRFsuite's format cannot")
    return _write_file(model)


def to_crfsuite_if_exact(model: CRFModel) -> bytes | None:
    """Return the bytes of a model's file, or None unless they would read back as the same model."""
    try:
        data = to_crfsuite(model)
        return data if from_crfsuite(data, "the model").labels == model.labels else None
    except InputError:
        return None


def header_fields(model: CRFModel) -> dict[str, str]:
    """Return the header that a model's file has, as `crfsuite dump` names and spells it."""
    header = _Header._make(_HEADER.unpack_from(_write_file(model)))
    fields = {}
    for name, value in header._asdict().items():
        if isinstance(value, bytes):
            fields[name] = value.decode()
        elif name.startswith("off_"):
            fields[name] = f"0x{value:X}"
        else:
            fields[name] = str(value)
    return fields


def _read_header(data: bytes) -> _Header:
    require(len(data) >= _HEADER.size, "length: it is cut short")
    header = _Header._make(_HEADER.unpack_from(data))
    require(header.magic == CRFSUITE_MAGIC and header.type == _MODEL_TYPE, "header")
    require(header.version == _VERSION, "header")
    last_block = max(header.off_features, header.off_labels, header.off_attrs)
    require(
        max(header.size, last_block + _BLOCK_HEADER.size) <= len(data), "length: it is cut short"
    )
    require(0 < header.num_labels <= MOST_LABELS, "number of labels")
    return header


def _read_features(data: bytes, header: _Header) -> Array:
    tag, _, count = _BLOCK_HEADER.unpack_from(data, header.off_features)
    require(tag == b"FEAT", "features")
    features = np.frombuffer(data, _FEATURE, count, header.off_features + _BLOCK_HEADER.size)
    n_sources = np.where(features["kind"] == _STATE, header.num_attrs, header.num_labels)
    require((features["kind"] <= _TRANSITION).all(), "features")
    require((features["source"] < n_sources).all(), "features")
    require((features["label"] < header.num_labels).all(), "features")
    require((np.abs(features["weight"]) < _WEIGHT_LIMIT).all(), "features")
    return features


def _label_names(model: CRFModel) -> Strings:
    return Strings.of([str(label) for label in model.labels])


def _holds_nul(strings: Strings) -> bool:
    text, _ = strings.pack()
    return not text.all()


def _write_file(model: CRFModel) -> bytes:
    n_labels = len(model.labels)
    n_states = len(model.weights.values)
    matrix = model.transitions.matrix
    previous, following = np.nonzero(matrix)
    features = np.zeros(n_states + len(previous), _FEATURE)
    features["kind"][n_states:] = _TRANSITION
    features["source"] = np.append(segment_ids(model.weights.bounds), previous)
    features["label"] = np.append(model.weights.labels, following)
    features["weight"] = np.append(model.weights.values, matrix[previous, following])
    transition_bounds = n_states + bounds_of(np.bincount(previous, minlength=n_labels))

    file = bytearray(_HEADER.size)
    off_features = len(file)
    file += _block(b"FEAT", len(features), features.tobytes())
    off_labels = len(file)
    file += write_cqdb(_label_names(model))
    off_attrs = len(file)
    file += write_cqdb(model.attributes.strings)
    file += bytes(-len(file) % _NUMBER.itemsize)  # CRFsuite aligns the references.
    off_labelrefs = len(file)
    file += _references(b"LFRF", transition_bounds, _UNUSED_LABEL_REFERENCES, off_labelrefs)
    off_attrrefs = len(file)
    file += _references(b"AFRF", model.weights.bounds, 0, off_attrrefs)
    if len(file) > _LARGEST_FILE:
        raise InputError("the model is too large for CRFsuite's format, which holds 4 GB")

    header = _Header(
        magic=CRFSUITE_MAGIC,
        size=len(file),
        type=_MODEL_TYPE,
        version=_VERSION,
        num_features=0,
        num_labels=n_labels,
        num_attrs=model.attributes.size,
        off_features=off_features,
        off_labels=off_labels,
        off_attrs=off_attrs,
        off_labelrefs=off_labelrefs,
        off_attrrefs=off_attrrefs,
    )
    _HEADER.pack_into(file, 0, *header)
    return bytes(file)


def _block(tag: bytes, count: int, body: bytes) -> bytes:
    return _BLOCK_HEADER.pack(tag, _BLOCK_HEADER.size + len(body), count) + body


def _references(tag: bytes, feature_bounds: Array, n_unused: int, block_offset: int) -> bytes:
    """Return a block of references, in which source i has the features between bounds i and i + 1.

    It has the file offset of each source's list, and `n_unused` offsets of 0. Then come the lists,
    each of which is a count and the features' ids.
    """
    counts = np.diff(feature_bounds)
    list_bounds = bounds_of(counts + 1)
    list_starts = list_bounds[:-1]
    lists = np.empty(list_bounds[-1], np.int64)
    lists[list_starts] = counts
    lists[joined_ranges(list_starts + 1, counts)] = np.arange(feature_bounds[0], feature_bounds[-1])

    n_offsets = len(counts) + n_unused
    offsets = block_offset + _BLOCK_HEADER.size + _NUMBER.itemsize * (n_offsets + list_starts)
    body = np.concatenate([offsets, np.zeros(n_unused, np.int64), lists])
    return _block(tag, n_offsets, body.astype(_NUMBER).tobytes())
