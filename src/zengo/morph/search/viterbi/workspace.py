"""The tables that the search kernel reads and fills. Positions count characters.

The kernel cannot allocate, so its caller passes it `Buffers`, and tries again with larger ones if
they prove too small.

Throughout the kernel, indices are cast to `np.uint64` and the records' fields are unsigned. That
spares each use as an index Numba's test for counting from the end.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.morph.dictionary.characters import CODE_LIMIT
from zengo.morph.search.words import WORD_COLUMNS

#: `rules` is one int32 array. It starts with the info of each code point below CODE_LIMIT.
IDEOGRAPH_INFO = CODE_LIMIT  # The info of the ideographs past U+FFFF.
PICTOGRAPH_INFO = CODE_LIMIT + 1  # That of the other characters there.
LONGEST_GROUP = CODE_LIMIT + 2  # The most characters in a run that is one unknown word.
SPLIT_COMPOUNDS = CODE_LIMIT + 3  # Whether long words are penalised.
UNKNOWN_BOUNDS = CODE_LIMIT + 4  # From here on, where each class's unknown entries start and end.

#: Lists are linked by numbers, and end with this one. So node 0 and match 0 are never used.
NONE = 0
#: The node of the beginning of the sentence. The words' nodes come after it.
BOS_NODE = 1
#: What is returned in place of a count when a buffer is too small.
FULL = -1
#: A node's number must fit below a cost in one int64.
MOST_NODES = 1 << 28
#: A list of predecessors is padded, so it may be this much longer than the nodes.
_SCRATCH_MARGIN = 8

CHARACTER = np.dtype(
    [
        ("offset", np.uint32),  # Its first byte.
        ("info", np.uint32),  # Its classes and their rules, as in `characters`.
        ("run", np.uint32),  # The length of the run of like characters that starts with it.
        ("kanji_before", np.uint32),  # How many of the characters before it are kanji.
        ("mark", np.uint32),
        ("ending_node", np.uint32),  # The head of the list of nodes that end just before it.
        ("first_match", np.uint32),  # The head of the list of known surfaces that start with it.
        ("boundary_cost", np.int32),  # What any word pays for starting with it.
    ],
    align=True,
)
NODE = np.dtype(
    [
        ("path_cost", np.int64),  # The least cost from BOS up to and including this word.
        ("origin", np.uint32),
        ("start", np.uint32),
        ("end", np.uint32),
        ("entry", np.uint32),
        ("right_id", np.uint32),
        ("previous", np.uint32),  # The node before it on that cheapest path.
        ("next", np.uint32),  # The next in the list of nodes that end where it does.
        ("new_number", np.uint32),  # Used only while dead nodes are dropped.
    ],
    align=True,
)
#: Three unrelated lists share this array, since none is ever as long as the nodes.
SCRATCH = np.dtype(
    [
        ("predecessor_key", np.int64),  # The nodes that end at one position; see `Predecessors`.
        ("match_end", np.uint32),  # The surfaces found in the tries,
        ("match_value", np.uint32),  # each with its trie's value
        ("next_match", np.uint32),  # and the next that starts where it does.
        ("walk_start", np.uint32),  # The walks down a trie that are under way,
        ("walk_base", np.uint32),  # each with the base that it has reached.
        ("predecessor_right_id", np.uint32),
    ],
    align=True,
)


class SearchTables(NamedTuple):
    """A dictionary as the kernel reads it, in the order of the kernel's arguments."""

    system_trie: Array
    system_entries: Array
    user_trie: Array
    #: The users' entries, and then the unknown ones.
    other_entries: Array
    connections: Array
    rules: Array


class Buffers(NamedTuple):
    """The arrays that the kernel writes, in the order of its arguments."""

    characters: Array
    nodes: Array
    scratch: Array
    words: Array


class Workspace(NamedTuple):
    """What the parts of the kernel share while they work on one text."""

    #: The bytes of all the texts.
    data: Array
    #: The number of characters in this one. `characters` has one more, which stands for its end.
    length: int
    rules: Array
    connections: Array
    characters: Array
    nodes: Array
    scratch: Array


def allocate_buffers(n_characters: int, n_nodes: int, n_words: int) -> Buffers:
    """Return buffers of these capacities. Pages that the kernel never touches cost nothing."""
    if n_nodes > MOST_NODES:
        raise InputError(f"a text's lattice is past the limit of {MOST_NODES:,} words")
    return Buffers(
        characters=np.empty(n_characters + 1, CHARACTER),
        nodes=np.empty(n_nodes, NODE),
        scratch=np.empty(n_nodes + _SCRATCH_MARGIN, SCRATCH),
        words=np.empty((n_words, WORD_COLUMNS), np.int32),
    )
