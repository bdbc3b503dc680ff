"""The state graph of one player of Ahnu and Dhivu, and the play that finishes in the fewest expected turns.

A graph's nodes are hands, sorted by level. Hand 0 is the finished one. It may hold only some of the game's hands and
moves, to model a player who follows a fixed policy.
"""

from libc.string cimport memset

from ahnu_and_dhivu.index cimport MAX_LEVEL_COUNT, Layout, get_hand_index
from ahnu_and_dhivu.rules cimport FIVE, SCORE_COUNT, Rules, count_outcomes, generate_steps, get_distance
from common.bits cimport bit, u8
from common.race cimport MAX_PIECES, Move

cdef extern from * nogil:
    const double TIE_TOLERANCE "1e-9"  # in turns
    const double INFINITE_TURNS "1e9"

ctypedef struct Graph:
    const u8* levels  # [hand]
    const int* successors  # [hand][score][max_degree]: the hands after each move, padded with -1. A pass is not listed
    size_t hand_count
    size_t max_degree
    size_t max_level
    size_t level_starts[MAX_LEVEL_COUNT + 1]  # [level]: its first hand
    bint may_pass  # whether the player may pass although a move is legal


cdef inline const int* get_successors(const Graph* graph, size_t hand, size_t score) noexcept nogil:
    return graph.successors + (hand * SCORE_COUNT + score) * graph.max_degree


cdef inline size_t count_level_hands(const Graph* graph, size_t level) noexcept nogil:
    """Return the number of unfinished hands on `level`."""
    return graph.level_starts[level + 1] - graph.level_starts[level] if 1 <= level <= graph.max_level else 0


cdef inline void write_successors(const Layout* layout, const Rules* rules, int* successors) noexcept nogil:
    """Write the `successors` of the whole game's graph, whose `max_degree` is the number of pieces."""
    cdef Move moves[MAX_PIECES + 2]
    cdef size_t hand
    cdef size_t score
    cdef size_t index
    memset(successors, 255, layout.hand_count * SCORE_COUNT * rules.piece_count * sizeof(int))
    for hand in range(layout.hand_count):
        for score in range(SCORE_COUNT):
            for index in range(generate_steps(rules, Move(layout.hands[hand], 0, 0), get_distance(score), moves)):
                if moves[index].path:
                    successors[index] = get_hand_index(layout, moves[index].mover)
            successors += rules.piece_count


cdef inline int init_graph(Graph* graph, bytes levels, bytes successors, bint may_pass) except -1:
    """Point `graph` at the two buffers. Raise ValueError unless each move lowers the level as its score does."""
    cdef size_t hand
    cdef size_t level
    graph.may_pass = may_pass
    graph.hand_count = len(levels)
    if graph.hand_count < 2 or levels[0] or not levels[1] or max(levels) >= MAX_LEVEL_COUNT:
        raise ValueError(f"levels must be a 0 followed by one or more levels from 1 to {MAX_LEVEL_COUNT - 1}")
    graph.levels = levels
    graph.successors = <const int*><const char*>successors
    graph.max_level = graph.levels[graph.hand_count - 1]
    graph.max_degree = len(successors) // (graph.hand_count * SCORE_COUNT * sizeof(int))
    if not 1 <= graph.max_degree <= MAX_PIECES:
        raise ValueError(f"successors must have from 1 to {MAX_PIECES} items for each score, got {graph.max_degree}")
    graph.level_starts[1] = 1
    for hand in range(1, graph.hand_count):
        if graph.levels[hand] < graph.levels[hand - 1]:
            raise ValueError(f"levels must be sorted, but levels[{hand}] is less than the one before")
        graph.level_starts[graph.levels[hand] + 1] += 1
        _check_successors(graph, hand)
    for level in range(MAX_LEVEL_COUNT):
        graph.level_starts[level + 1] += graph.level_starts[level]
    return 0


cdef inline int _check_successors(const Graph* graph, size_t hand) except -1:
    cdef size_t score
    cdef size_t index
    cdef size_t distance
    cdef int successor
    for score in range(SCORE_COUNT):
        for index in range(graph.max_degree):
            successor = get_successors(graph, hand, score)[index]
            if successor >= 0:
                distance = graph.levels[hand] - graph.levels[successor] if successor < hand else 0
                if distance != get_distance(score) and not (score == FIVE and distance == 1):
                    raise ValueError(f"successors[{hand}, {score}] has hand {successor}, which is on the wrong level")
    return 0


cdef inline void solve_solitaire(const Graph* graph, double* turns, int* policy) noexcept nogil:
    """Write each hand's least expected number of turns, and for each score its best successor, or -1 to pass."""
    cdef double costs[SCORE_COUNT]  # the expected turns after the best move
    cdef double cost
    cdef size_t movable_scores  # a bit for each score that has a move
    cdef size_t hand
    cdef size_t score
    cdef size_t index
    cdef const int* successors
    turns[0] = 0
    memset(policy, 255, graph.hand_count * SCORE_COUNT * sizeof(int))
    for hand in range(1, graph.hand_count):
        policy += SCORE_COUNT
        movable_scores = 0
        for score in range(SCORE_COUNT):
            successors = get_successors(graph, hand, score)
            costs[score] = INFINITE_TURNS
            for index in range(graph.max_degree):
                if successors[index] >= 0:
                    # A 5 continues the same turn, which counts even if the 5 wins.
                    cost = max(turns[successors[index]], 1.0 if score == FIVE else 0.0)
                    if cost < costs[score] + TIE_TOLERANCE:  # a tie goes to the later move
                        policy[score] = successors[index]
                        costs[score] = min(cost, costs[score])
                    movable_scores |= bit(score)
        turns[hand] = _compute_min_turns(costs, movable_scores, graph.may_pass)
        for score in range(SCORE_COUNT):
            if graph.may_pass and costs[score] > turns[hand] + TIE_TOLERANCE:
                policy[score] = -1


cdef inline double _compute_min_turns(const double* costs, size_t movable_scores, bint may_pass) noexcept nogil:
    """Return a hand's expected turns, minimised over the sets of scores on which the player moves."""
    cdef double min_turns = INFINITE_TURNS
    cdef double cost_sum
    cdef double outcome_count
    cdef size_t moving_scores
    cdef size_t score
    for moving_scores in range(1, 1 << SCORE_COUNT):
        if moving_scores == movable_scores or (may_pass and moving_scores & movable_scores == moving_scores):
            cost_sum = 7  # every outcome but a 5 ends a turn
            outcome_count = 0
            for score in range(SCORE_COUNT):
                if moving_scores >> score & 1:
                    cost_sum += count_outcomes(score) * costs[score]
                    outcome_count += count_outcomes(score)
            min_turns = min(min_turns, cost_sum / outcome_count)
    return min_turns
