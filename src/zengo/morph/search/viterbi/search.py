"""The search kernel: a forward pass over each text, and then the way back from its end."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.morph.dictionary.characters import CLASS_BITS, INVOKE
from zengo.morph.dictionary.connections import EDGE_ID
from zengo.morph.dictionary.lexicon import MOST_ENTRIES
from zengo.morph.dictionary.trie import COUNT_BITS, COUNT_MASK
from zengo.morph.search.marks import LOOK_UP
from zengo.morph.search.viterbi.lookup import continues_run, decode_text, match_surfaces
from zengo.morph.search.viterbi.nodes import (
    add_nodes,
    add_proposed_nodes,
    add_unknown_nodes,
    best_predecessor,
    drop_dead_nodes,
    list_predecessors,
)
from zengo.morph.search.viterbi.workspace import BOS_NODE, FULL, NONE, Workspace
from zengo.morph.search.words import BOUNDARY_COST, END, END_BYTE, ENTRY, ORIGIN, START, START_BYTE

#: The columns of a text's span: its bytes, and where its words end, which the kernel fills in.
SPAN_COLUMNS = 3
TEXT_START, TEXT_END, WORDS_END = range(SPAN_COLUMNS)

#: The number of positions whose surfaces are looked up together.
_WINDOW = 256
#: MeCab skips every character that shares a class with this one.
_SPACE = ord(" ")
#: This bit of a match's value says that it is from the users' trie.
_USER_BIT = 31
_FIRST_MATCH = NONE + 1


@helper
def _forward(
    work: Workspace,
    keep_all: bool,
    system_trie: Array,
    system_entries: Array,
    user_trie: Array,
    other_entries: Array,
) -> int:
    """Make the nodes of one text, position by position. Return their number, or FULL."""
    characters = work.characters
    space_classes = work.rules[_SPACE] & CLASS_BITS
    n_nodes = BOS_NODE + 1
    origin = 0
    window = range(0)
    while origin < work.length:
        at_origin = characters[np.uint64(origin)]
        if at_origin.ending_node == NONE and not at_origin.mark & LOOK_UP:
            origin += 1
            continue
        start = origin  # The next words start after any spaces.
        while characters[np.uint64(start)].info & space_classes:
            start += characters[np.uint64(start)].run
        if start == work.length:
            break

        # Look up the known surfaces, for a window of positions at a time.
        if not window.start <= start < window.stop:
            window = range(start, min(start + _WINDOW, work.length))
            for position in window:
                characters[position].first_match = NONE
            n_matches = match_surfaces(work, window, system_trie, system_entries, 0, _FIRST_MATCH)
            user_flag = 1 << _USER_BIT
            if match_surfaces(work, window, user_trie, other_entries, user_flag, n_matches) == FULL:
                return FULL

        is_nearly_full = len(work.nodes) - n_nodes < len(work.nodes) // 8
        if is_nearly_full and not keep_all:
            n_nodes = drop_dead_nodes(work, origin, n_nodes)
            if 2 * n_nodes > len(work.nodes):  # It would soon have to be done again.
                return FULL

        # Make a node for each unknown word that starts here, and then for each known one.
        predecessors = list_predecessors(work, origin, start)
        first = characters[np.uint64(start)]
        n_nodes_before = n_nodes
        if first.first_match == NONE or first.info & INVOKE:
            n_nodes = add_unknown_nodes(
                work, n_nodes, predecessors, other_entries, len(system_entries)
            )
        match_number = first.first_match
        while match_number != NONE:
            match = work.scratch[match_number]
            if match.match_value >> _USER_BIT:
                entries = other_entries
                first_entry = len(system_entries)
            else:
                entries = system_entries
                first_entry = 0
            first_row = (match.match_value >> COUNT_BITS) & MOST_ENTRIES  # Less the users' bit.
            rows = range(first_row, first_row + (match.match_value & COUNT_MASK))
            n_nodes = add_nodes(
                work, n_nodes, predecessors, match.match_end, entries, rows, first_entry, False
            )
            match_number = match.next_match
        is_joined_to_next = characters[np.uint64(start + 1)].boundary_cost > 0
        if is_joined_to_next:
            n_nodes = add_proposed_nodes(
                work, n_nodes_before, n_nodes, predecessors, other_entries, len(system_entries)
            )
        if n_nodes == FULL:
            return FULL
        origin += 1
    return n_nodes


@helper
def _best_last_node(work: Workspace) -> int:
    """Return the node that comes before EOS on the best path."""
    end = work.length
    while work.characters[end].ending_node == NONE:  # Spaces at the end give no word.
        end -= 1
    _, number = best_predecessor(work, list_predecessors(work, end, end), EDGE_ID)
    return number


@helper
def _write_words(work: Workspace, last_node: int, keep_all: bool, words: Array, n_rows: int) -> int:
    """Append the words of the path that ends at a node, or of all the nodes up to it.

    Return the new number of rows, or FULL.
    """
    nodes = work.nodes
    n_words = 0
    number = last_node
    while number > BOS_NODE:
        n_words += 1
        number = number - 1 if keep_all else nodes[number].previous
    if n_rows + n_words > len(words):
        return FULL

    number = last_node
    for row in range(n_rows + n_words - 1, n_rows - 1, -1):
        node = nodes[np.uint64(number)]
        word = words[np.uint64(row)]
        word[ORIGIN] = node.origin
        word[START] = node.start
        word[END] = node.end
        word[ENTRY] = node.entry
        word[START_BYTE] = work.characters[node.start].offset
        word[END_BYTE] = work.characters[node.end].offset
        word[BOUNDARY_COST] = work.characters[node.start].boundary_cost
        number = number - 1 if keep_all else node.previous
    return n_rows + n_words


@kernel
def search(
    data: Array,
    spans: Array,
    marks: Array,
    boundary_costs: Array,
    keep_all: bool,
    system_trie: Array,
    system_entries: Array,
    user_trie: Array,
    other_entries: Array,
    connections: Array,
    rules: Array,
    characters: Array,
    nodes: Array,
    scratch: Array,
    words: Array,
) -> int:
    """Fill `words` with each text's best path, or with `keep_all` with all its candidates.

    Text t is the valid UTF-8 `data[spans[t, TEXT_START]:spans[t, TEXT_END]]`. `marks` and
    `boundary_costs`, unless empty, have one for each character of all the texts. The arguments
    after `keep_all` are the fields of `SearchTables` and of `Buffers`. Return the number of words,
    or FULL.
    """
    n_rows = 0
    first_character = 0
    for text in range(len(spans)):
        length = decode_text(
            data, spans[text, TEXT_START], spans[text, TEXT_END], rules, characters
        )
        for position in range(length - 1, -1, -1):
            if len(marks):
                characters[position].mark = marks[first_character + position]
            if len(boundary_costs):
                characters[position].boundary_cost = boundary_costs[first_character + position]
            # Multiplying by the test spares a branch that could not be predicted.
            next_run = characters[position + 1].run
            is_continued = continues_run(characters, position + 1, position)
            characters[position].run = 1 + next_run * is_continued
        first_character += length

        for number in (NONE, BOS_NODE):
            nodes[number].path_cost = 0
            nodes[number].end = 0
            nodes[number].right_id = EDGE_ID
            nodes[number].previous = NONE
            nodes[number].next = NONE
        characters[0].ending_node = BOS_NODE

        work = Workspace(data, length, rules, connections, characters, nodes, scratch)
        n_nodes = _forward(work, keep_all, system_trie, system_entries, user_trie, other_entries)
        if n_nodes == FULL:
            return FULL
        last_node = n_nodes - 1 if keep_all else _best_last_node(work)
        n_rows = _write_words(work, last_node, keep_all, words, n_rows)
        if n_rows == FULL:
            return FULL
        spans[text, WORDS_END] = n_rows
    return n_rows
