"""The parts of the kernel that make a lattice's nodes, each with its cheapest way back::

    path_cost(word) = cost(word) + boundary_cost(start of word)
                      + min over p of (path_cost(p) + connection(p, word))

where p runs over the word's predecessors, the nodes that end at its origin. Boundary costs are 0
unless a segmenter gives them.

MeCab gives a tie to the word that starts latest, and then to the first of the system's, the
users' and the unknown ones. Nodes are made in the opposite order, so the latest node wins.
"""

from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.morph.dictionary.characters import (
    GROUP,
    LENGTH_MASK,
    LENGTH_SHIFT,
    MAIN_CLASS_MASK,
    MAIN_CLASS_SHIFT,
)
from zengo.morph.dictionary.lexicon import COST, LEFT_ID, RIGHT_ID
from zengo.morph.search.marks import BREAK, JOIN
from zengo.morph.search.viterbi.lookup import continues_run
from zengo.morph.search.viterbi.workspace import (
    BOS_NODE,
    FULL,
    LONGEST_GROUP,
    MOST_NODES,
    NONE,
    SPLIT_COMPOUNDS,
    UNKNOWN_BOUNDS,
    Workspace,
)

#: Predecessors are padded to a multiple of this, so that their loop's end is easier to predict.
_UNROLL = 4
_WORST_KEY = 1 << 62
#: Kuromoji's rule for search: a word pays for each character past a length, which is shorter if
#: the word is all kanji.
_KANJI_FREE_LENGTH = 2
_KANJI_PENALTY = 3000
_OTHER_FREE_LENGTH = 7
_OTHER_PENALTY = 1700


class Predecessors(NamedTuple):
    """The nodes that end at one position, which `scratch` lists by their keys and right ids.

    A key packs a cost and a node's number, so one minimum finds the cheapest and the latest::

        key = (path_cost - base_cost) * MOST_NODES + (MOST_NODES - 1 - number)
    """

    #: Where they end.
    origin: int
    #: Where the next words start, after any spaces.
    start: int
    n_nodes: int
    #: What the keys count costs from, which keeps them small however long the text is, plus the
    #: boundary cost that all the next words pay.
    base_cost: int


@helper
def list_predecessors(work: Workspace, origin: int, start: int) -> Predecessors:
    """List in `scratch` the nodes that end at the origin."""
    number = work.characters[np.uint64(origin)].ending_node
    base_cost = work.nodes[number].path_cost
    count = 0
    while number != NONE:
        node = work.nodes[number]
        listed = work.scratch[np.uint64(count)]
        listed.predecessor_key = (node.path_cost - base_cost + 1) * MOST_NODES - 1 - number
        listed.predecessor_right_id = node.right_id
        number = node.next
        count += 1
    for padding in range(_UNROLL - 1):
        work.scratch[np.uint64(count + padding)].predecessor_key = _WORST_KEY
        work.scratch[np.uint64(count + padding)].predecessor_right_id = 0
    boundary_cost = work.characters[np.uint64(start)].boundary_cost
    return Predecessors(origin, start, count, base_cost + boundary_cost)


@helper
def best_predecessor(work: Workspace, predecessors: Predecessors, left_id: int) -> tuple[int, int]:
    """Return the least cost of reaching a word with this left id, and the node that gives it."""
    connection_costs = work.connections[np.uint16(left_id)]
    best_key = _WORST_KEY
    for block in range(0, predecessors.n_nodes, _UNROLL):
        for i in range(_UNROLL):
            listed = work.scratch[np.uint64(block + i)]
            connection_cost = np.int64(connection_costs[listed.predecessor_right_id])
            best_key = min(best_key, listed.predecessor_key + connection_cost * MOST_NODES)
    cost = predecessors.base_cost + best_key // MOST_NODES
    number = ~best_key & (MOST_NODES - 1)
    return cost, number


@helper
def add_nodes(
    work: Workspace,
    n_nodes: int,
    predecessors: Predecessors,
    end: int,
    entries: Array,
    rows: range,
    first_entry: int,
    repeats_last: bool,
) -> int:
    """Make a node that ends here for each of some rows of `entries`. Return the new count, or FULL.

    `first_entry` is the entry number of row 0. `repeats_last` says that the last nodes were made
    from these same rows and predecessors, so that their costs can be copied.
    """
    following = work.characters[np.uint64(end)]
    length = end - predecessors.start
    if n_nodes == FULL or n_nodes + len(rows) > len(work.nodes):
        return FULL

    penalty = 0
    if work.rules[SPLIT_COMPOUNDS]:
        first = work.characters[predecessors.start]
        if np.int64(following.kanji_before) - first.kanji_before == length:
            penalty = _KANJI_PENALTY * max(length - _KANJI_FREE_LENGTH, 0)
        else:
            penalty = _OTHER_PENALTY * max(length - _OTHER_FREE_LENGTH, 0)

    head: Any = np.int64(following.ending_node)
    for row in range(rows.stop - 1, rows.start - 1, -1):
        entry = entries[np.uint64(row)]
        node = work.nodes[np.uint64(n_nodes)]
        if repeats_last:
            twin = work.nodes[np.uint64(n_nodes - len(rows))]
            twin_cost = twin.path_cost
            twin_previous = twin.previous
            node.path_cost = twin_cost
            node.previous = twin_previous
        else:
            cost_before, node.previous = best_predecessor(work, predecessors, entry[LEFT_ID])
            node.path_cost = cost_before + entry[COST] + penalty
        node.origin = predecessors.origin
        node.start = predecessors.start
        node.end = end
        node.entry = first_entry + row
        node.right_id = entry[RIGHT_ID]
        node.next = head
        head = n_nodes
        n_nodes += 1
    following.ending_node = head
    return n_nodes


@helper
def _unknown_rows(work: Workspace, start: int) -> range:
    """Return the rows of the entries for an unknown word that starts here."""
    main_class = (work.characters[np.uint64(start)].info >> MAIN_CLASS_SHIFT) & MAIN_CLASS_MASK
    bounds_index = UNKNOWN_BOUNDS + 2 * main_class
    return range(work.rules[bounds_index], work.rules[bounds_index + 1])


@helper
def add_unknown_nodes(
    work: Workspace, n_nodes: int, predecessors: Predecessors, entries: Array, first_entry: int
) -> int:
    """Make the unknown words that the first character's class asks for, as `add_nodes` does.

    They are the whole run of like characters, if the class groups and the run is not too long; its
    first few prefixes; and, if there is still no word, the shortest one that the marks allow.
    """
    characters = work.characters
    start = predecessors.start
    first = characters[np.uint64(start)]
    rows = _unknown_rows(work, start)
    n_nodes_before = n_nodes

    group_length = 0
    if first.info & GROUP:
        group_length = first.run
        end = start + group_length
        if group_length <= work.rules[LONGEST_GROUP] and not characters[end].mark & JOIN:
            n_nodes = add_nodes(work, n_nodes, predecessors, end, entries, rows, first_entry, False)

    length = 1
    is_in_run = True
    while start + length <= work.length:
        end = start + length
        is_wanted_prefix = (
            is_in_run
            and length <= ((first.info >> LENGTH_SHIFT) & LENGTH_MASK)
            and length != group_length
        )
        if not is_wanted_prefix and (n_nodes != n_nodes_before or first.first_match != NONE):
            break
        if not characters[np.uint64(end)].mark & JOIN:
            # Unless there is a penalty, an unknown word's cost does not depend on its length.
            repeats_last = n_nodes != n_nodes_before and not work.rules[SPLIT_COMPOUNDS]
            n_nodes = add_nodes(
                work, n_nodes, predecessors, end, entries, rows, first_entry, repeats_last
            )
        is_in_run = is_wanted_prefix and continues_run(characters, end, start)
        length += 1
    return n_nodes


@helper
def add_proposed_nodes(
    work: Workspace,
    first_node: int,
    n_nodes: int,
    predecessors: Predecessors,
    entries: Array,
    first_entry: int,
) -> int:
    """Make an unknown word of the segmenter's own word, if one starts here, as `add_nodes` does.

    The segmenter's word reaches from one boundary that costs nothing or less to the next. It is
    left out if it has the span of a node from `first_node` on, if it is longer than a run of
    unknown characters may be, or if the marks forbid it.
    """
    characters = work.characters
    start = predecessors.start
    if characters[np.uint64(start)].boundary_cost > 0:
        return n_nodes
    end = start + 1
    while characters[np.uint64(end)].boundary_cost > 0:
        if characters[np.uint64(end)].mark & BREAK:
            return n_nodes
        end += 1
    following = characters[np.uint64(end)]
    is_too_long = end - start > work.rules[LONGEST_GROUP]
    if following.ending_node >= first_node or is_too_long or following.mark & JOIN:
        return n_nodes
    rows = _unknown_rows(work, start)
    return add_nodes(work, n_nodes, predecessors, end, entries, rows, first_entry, False)


@helper
def drop_dead_nodes(work: Workspace, origin: int, n_nodes: int) -> int:
    """Drop the nodes that no best path going on from here can use, and return the number left.

    This mark-and-compact collection lets a text of any length be searched in small buffers.
    """
    nodes = work.nodes
    # At first `new_number` is 1 for a live node: one that may yet be continued, or leads to one.
    for n in range(n_nodes):
        nodes[n].new_number = n <= BOS_NODE or nodes[n].end >= origin
    for n in range(n_nodes - 1, BOS_NODE, -1):
        nodes[nodes[n].previous].new_number |= nodes[n].new_number

    n_kept = 0
    for n in range(n_nodes):
        is_live = nodes[n].new_number
        nodes[n].new_number = n_kept if is_live else NONE
        n_kept += is_live

    for n in range(BOS_NODE, n_nodes):
        new_previous = nodes[nodes[n].previous].new_number
        new_next = nodes[nodes[n].next].new_number
        nodes[n].previous = new_previous
        nodes[n].next = new_next
    for end in range(origin, work.length + 1):
        work.characters[end].ending_node = nodes[work.characters[end].ending_node].new_number
    for n in range(n_nodes):
        if nodes[n].new_number != NONE:
            nodes[nodes[n].new_number] = nodes[n]
    return n_kept
