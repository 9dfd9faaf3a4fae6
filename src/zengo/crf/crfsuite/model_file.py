"""CRFsuite's model file. All numbers are little-endian."""

import struct

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array, bounds_of, owners, ranges
from zengo.base.errors import InputError
from zengo.base.jit import helper, kernel
from zengo.base.modelfile import CRFSUITE_MAGIC as MAGIC
from zengo.base.modelfile import FilePath, checking, require
from zengo.base.sequences import MOST_LABELS
from zengo.base.strings import Strings, Vocabulary, as_bytes, word
from zengo.crf.model import CRFModel, StateWeights
from zengo.engine import Links

_HEADER, _CHUNK, _TABLE = struct.Struct("<4sI4s9I"), struct.Struct("<4s2I"), struct.Struct("<4s5I")
_FEATURE = np.dtype([("kind", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])
_STATE, _TRANSITION = 0, 1
_VERSION, _BYTE_ORDER, _BUCKETS = 100, 0x62445371, 256
_FIRST_RECORD = _TABLE.size + 8 * _BUCKETS
_WORD = 0xFFFFFFFF
#: What the header counts, and the blocks that it then gives the offsets of.
_COUNTED = "features", "labels", "attrs"
_BLOCKS = *_COUNTED, "labelrefs", "attrrefs"


def read_model(path: FilePath) -> CRFModel:
    """From CRFsuite's file or a `zengo.CRF`'s."""
    return model_in(modelfile.read_bytes(path), path)


def model_in(data: bytes, source: object) -> CRFModel:
    if data.startswith(MAGIC):
        return from_crfsuite(data, source)
    contents = modelfile.from_bytes(data, source)
    if contents.kind != "crf":
        raise InputError(f"{source} holds a {contents.kind}; open it with zengo.load")
    with checking(source):
        return CRFModel.from_contents(contents)


def from_crfsuite(data: bytes, source: object) -> CRFModel:
    with checking(source):
        require(len(data) >= _HEADER.size, "length: it is cut short")
        magic, size, kind, version, _, count, attributes, *offsets = _HEADER.unpack_from(data)
        require((magic, kind, version) == (MAGIC, b"FOMC", _VERSION), "header")
        require(
            size <= len(data) and max(offsets[:3]) + _CHUNK.size <= len(data),
            "length: it is cut short",
        )
        require(0 < count <= MOST_LABELS, "number of labels")
        tag, _, records = _CHUNK.unpack_from(data, offsets[0])
        require(tag == b"FEAT", "features")
        features = np.frombuffer(data, _FEATURE, records, offsets[0] + _CHUNK.size)
        array = as_bytes(data)
        labels = _strings(array[offsets[1] :], count).tolist()
        names = _strings(array[offsets[2] :], attributes)
        names.joined()  # Names in another encoding than UTF-8 would match no feature.
        limits = np.where(features["kind"] == _STATE, attributes, count)
        valid = (
            (features["kind"] <= _TRANSITION)
            & (features["source"] < limits)
            & (features["label"] < count)
        )
        require((valid & (np.abs(features["weight"]) < 1e100)).all(), "features")
        vocabulary, links = Vocabulary(names), Links.free(count)
        require(vocabulary.size == attributes and len({*labels}) == count, "names")
    states, moves = (features[features["kind"] == x] for x in (_STATE, _TRANSITION))
    links.transitions[moves["source"], moves["label"]] = moves["weight"]
    states = states[np.argsort(states["source"], kind="stable")]
    bounds = bounds_of(np.bincount(states["source"], minlength=attributes))
    weights = StateWeights(bounds, states["label"].astype(np.int16), states["weight"].astype(float))
    return CRFModel([*labels], vocabulary, weights, links)


def to_crfsuite(model: CRFModel) -> bytes:
    """Return the bytes of a model's file, in which its labels are strings."""
    labels = Strings.of([*map(str, model.labels)])
    if labels.distinct()[0].size < labels.size:
        raise InputError("CRFsuite's labels are strings, and two of these would be the same")
    if not (labels.pack()[0].all() and model.attributes.strings.pack()[0].all()):
        raise InputError("a label or an attribute holds a NUL, which CRFsuite's format cannot")
    return _laid_out(model)


def to_crfsuite_if_exact(model: CRFModel) -> bytes | None:
    """Return the bytes of a model's file, or None unless they would read back as the same model."""
    try:
        data = to_crfsuite(model)
        return data if from_crfsuite(data, "the model").labels == model.labels else None
    except InputError:
        return None


def header_fields(model: CRFModel) -> dict[str, str]:
    """Return the header that a model's file has, as `crfsuite dump` names and spells it."""
    magic, size, kind, version, *numbers = _HEADER.unpack_from(_laid_out(model))
    counts, offsets = numbers[: len(_COUNTED)], numbers[len(_COUNTED) :]
    return {
        "magic": magic.decode(),
        "size": str(size),
        "type": kind.decode(),
        "version": str(version),
        **{f"num_{name}": str(count) for name, count in zip(_COUNTED, counts, strict=True)},
        **{f"off_{name}": f"0x{offset:X}" for name, offset in zip(_BLOCKS, offsets, strict=True)},
    }


def _laid_out(model: CRFModel) -> bytes:
    labels = Strings.of([*map(str, model.labels)])
    bounds, owned, values = model.weights
    before, after = np.nonzero(model.links.transitions)
    features = np.zeros(len(values) + len(before), _FEATURE)
    features["kind"][len(values) :] = _TRANSITION
    features["source"] = np.append(owners(bounds), before)
    features["label"] = np.append(owned, after)
    features["weight"] = np.append(values, model.links.transitions[before, after])
    blocks = [
        _CHUNK.pack(b"FEAT", _CHUNK.size + features.nbytes, len(features)) + features.tobytes()
    ]
    blocks += _table(labels), _table(model.attributes.strings)
    by_label = len(values) + bounds_of(np.bincount(before, minlength=labels.size))
    for tag, lists, spare in ((b"LFRF", by_label, 2), (b"AFRF", bounds, 0)):
        blocks[-1] += bytes(-sum(map(len, blocks)) % 4)
        blocks.append(_references(tag, lists, spare, _HEADER.size + sum(map(len, blocks))))
    *offsets, size = (_HEADER.size + bounds_of([*map(len, blocks)])).tolist()
    if size > _WORD:
        raise InputError("the model is too large for CRFsuite's format, which holds 4 GB")
    counts = 0, labels.size, model.attributes.size
    return b"".join([_HEADER.pack(MAGIC, size, b"FOMC", _VERSION, *counts, *offsets), *blocks])


def _strings(table: Array, count: int) -> Strings:
    """A table's id array points at records of an id, a length and a string with its NUL."""
    require(len(table) >= _TABLE.size, "names")
    tag, size, _, order, listed, at = _TABLE.unpack_from(table.data)
    require((tag, order, listed) == (b"CQDB", _BYTE_ORDER, count) and size <= len(table), "names")
    starts = np.frombuffer(table[:size].data, "<u4", count, at).astype(np.int64) + 8
    require((starts <= size).all(), "names")
    ends = starts + table[starts[:, None] - np.arange(4, 0, -1)].view("<u4")[:, 0] - 1
    require(((starts <= ends) & (ends < size)).all() and (ends - starts).sum() <= size, "names")
    return Strings(table, starts, ends)


def _table(strings: Strings) -> bytes:
    """Records, then 256 hash tables that are half full, then the id array."""
    text, edges = strings.pack(gap=1)
    ids, sizes, hashes = np.arange(strings.size), np.diff(edges), np.empty(strings.size, np.int64)
    places, records = edges[:-1] + 8 * ids, np.empty(len(text) + 8 * strings.size, np.uint8)
    records[places[:, None] + np.arange(8)] = (
        np.stack([ids, sizes], axis=1).astype("<u4").view(np.uint8)
    )
    records[ranges(places + 8, sizes)] = text
    _hash_all(text, edges, hashes)
    buckets = bounds_of(2 * np.bincount(hashes % _BUCKETS, minlength=_BUCKETS))
    slots = np.zeros((2 * strings.size, 2), "<u4")
    _fill_slots(hashes, places + _FIRST_RECORD, buckets, slots)
    opening, room = _FIRST_RECORD + len(records), np.diff(buckets)
    references = np.stack([(opening + 8 * buckets[:-1]) * (room > 0), room], axis=1).astype("<u4")
    last = opening + slots.nbytes
    head = _TABLE.pack(
        b"CQDB", last + 4 * strings.size, 0, _BYTE_ORDER, strings.size, last * bool(strings.size)
    )
    return head + b"".join(
        x.tobytes() for x in (references, records, slots, (places + _FIRST_RECORD).astype("<u4"))
    )


def _references(tag: bytes, bounds: Array, spare: int, start: int) -> bytes:
    """The file offset of each owner's list, and then the lists: a count, and the features' ids."""
    sizes = np.diff(bounds)
    firsts = bounds_of(sizes + 1)
    lists = np.empty(firsts[-1], np.int64)
    lists[firsts[:-1]] = sizes
    lists[ranges(firsts[:-1] + 1, sizes)] = np.arange(bounds[0], bounds[-1])
    offsets = start + _CHUNK.size + 4 * (len(sizes) + spare + firsts[:-1])
    body = np.concatenate([offsets, np.zeros(spare, int), lists]).astype("<u4").tobytes()
    return _CHUNK.pack(tag, _CHUNK.size + len(body), len(sizes) + spare) + body


@kernel
def _fill_slots(hashes: Array, records: Array, buckets: Array, slots: Array) -> None:
    for i, code in enumerate(hashes):
        own = slots[buckets[code % _BUCKETS] : buckets[code % _BUCKETS + 1]]
        slot = (code >> 8) % len(own)
        while own[slot, 1]:
            slot = (slot + 1) % len(own)
        own[slot, 0], own[slot, 1] = code, records[i]


@helper
def _rotated(value: int, bits: int) -> int:
    return (value << bits | value >> 32 - bits) & _WORD


@helper
def _four_bytes(data: Array, start: int, end: int) -> int:
    return int(np.int64(word(data, start, min(start + 4, end))))


@kernel
def _hash_all(data: Array, edges: Array, hashes: Array) -> None:
    """Jenkins's lookup3, with a seed of 0. The three words take each role in turn."""
    for i in range(len(hashes)):
        end = edges[i + 1]
        a = b = c = 0xDEADBEEF + end - edges[i] & _WORD
        for at in range(edges[i], end, 12):
            a = a + _four_bytes(data, at, end) & _WORD
            b = b + _four_bytes(data, at + 4, end) & _WORD
            c = c + _four_bytes(data, at + 8, end) & _WORD
            for bits in (4, 6, 8, 16, 19, 4):
                if at + 12 < end:
                    a, b, c = b, c + b & _WORD, (a - c & _WORD) ^ _rotated(c, bits)
        for bits in (14, 11, 25, 16, 4, 14, 24):
            a, b, c = b, (c ^ b) - _rotated(b, bits) & _WORD, a
        hashes[i] = b
