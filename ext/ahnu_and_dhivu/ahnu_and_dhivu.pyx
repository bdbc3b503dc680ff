"""Ahnu and Dhivu: the race templates, compiled for this game, and the classes that solve it.

_tavern_ext/ahnu_and_dhivu.pyi documents the methods.
"""

from libc.string cimport memcpy

from ahnu_and_dhivu.evaluation cimport count_weights, evaluate_position
from ahnu_and_dhivu.graph cimport Graph, count_level_hands, init_graph, solve_solitaire, write_successors
from ahnu_and_dhivu.index cimport (
    Layout, count_cells, decode_cell, free_layout, get_hand_index, init_layout, is_slice_key, locate_position,
)
from ahnu_and_dhivu.rules cimport (
    SCORE_COUNT, Rules, generate_steps, get_distance, has_collision, has_won, init_rules, write_pieces,
)
from ahnu_and_dhivu.solver cimport (
    CodeOutput, Regret, Window, count_window_bytes, find_max_regret, get_white_row, init_window, solve_block,
)
from ahnu_and_dhivu.tiles cimport EQUITY_SCALE, LANES, init_constant_rows
from common.allocations cimport free_allocations
from common.binomial cimport init_binomials
from common.bits cimport popcount, u32
from common.buffers cimport get_read_pointer, get_write_pointer
from common.race cimport i64

include "../templates/race_engine.pxi"
include "../templates/race_playout.pxi"
include "../templates/monte_carlo.pxi"
include "../templates/expectimax.pxi"

init_binomials()
init_constant_rows()

SLICE_ROUNDING_ERROR = 1.001 / (2.0 * EQUITY_SCALE)


cdef class DragonEngine(Engine):
    @property
    def hand_count(self):
        return self.layout.hand_count

    @property
    def max_level(self):
        return self.layout.max_level

    def get_hand_index(self, u32 hand):
        if hand >> self.rules.point_count or popcount(hand) > self.rules.piece_count:
            raise ValueError(
                f"hand must have at most {self.rules.piece_count} of its low {self.rules.point_count} bits set, "
                f"got {hand:#x}"
            )
        return get_hand_index(&self.layout, hand)

    def write_state_graph(self, hands, levels, successors):
        cdef size_t hand_count = self.layout.hand_count
        cdef int* successors_out = <int*>get_write_pointer(
            successors, hand_count * SCORE_COUNT * self.rules.piece_count * sizeof(int)
        )
        memcpy(get_write_pointer(hands, hand_count * sizeof(u32)), self.layout.hands, hand_count * sizeof(u32))
        memcpy(get_write_pointer(levels, hand_count), self.layout.levels, hand_count)
        write_successors(&self.layout, &self.rules, successors_out)


cdef class PlayerGraph:
    cdef Graph graph
    cdef object buffers

    def __cinit__(self, bytes levels not None, bytes successors not None, bint may_pass):
        self.buffers = (levels, successors)
        init_graph(&self.graph, levels, successors, may_pass)

    def solve_solitaire(self, turns, policy):
        cdef double* turns_out = <double*>get_write_pointer(turns, self.graph.hand_count * sizeof(double))
        cdef int* policy_out = <int*>get_write_pointer(policy, self.graph.hand_count * SCORE_COUNT * sizeof(int))
        solve_solitaire(&self.graph, turns_out, policy_out)


cdef class SliceWindow:
    cdef Window window
    cdef PlayerGraph white
    cdef PlayerGraph red
    cdef object buffer

    def __cinit__(self, PlayerGraph white not None, PlayerGraph red not None, size_t last_key):
        self.white = white
        self.red = red
        init_window(&self.window, &white.graph, &red.graph, last_key)

    def __dealloc__(self):
        free_allocations(&self.window.allocations)

    @property
    def side_count(self):
        return self.window.side_count

    @property
    def byte_count(self):
        return count_window_bytes(&self.window)

    def set_buffer(self, buffer):
        self.window.values = <int*>get_write_pointer(buffer, count_window_bytes(&self.window))
        self.buffer = buffer

    cdef int check_block(self, size_t white_level, size_t red_level) except -1:
        if not self.window.values:
            raise ValueError("set_buffer must be called first")
        if not (
            1 <= white_level <= self.white.graph.max_level and 1 <= red_level <= self.red.graph.max_level
            and white_level + red_level <= self.window.last_key
        ):
            raise ValueError(
                f"white_level={white_level} and red_level={red_level} are not a block "
                f"of a slice up to {self.window.last_key}"
            )
        return 0

    def solve_block(self, size_t white_level, size_t red_level, white_codes=None, red_codes=None, double scale=0):
        self.check_block(white_level, red_level)
        cdef size_t cell_count = (
            count_level_hands(&self.white.graph, white_level) * count_level_hands(&self.red.graph, red_level)
        )
        cdef CodeOutput output
        cdef i64 error
        output.scale = scale
        output.cell_bytes = 2 if scale < 1 << 16 else 4
        output.blocks[0] = NULL
        output.blocks[1] = NULL
        if white_codes is not None:
            output.blocks[0] = get_write_pointer(white_codes, cell_count * output.cell_bytes)
            output.blocks[1] = get_write_pointer(red_codes, cell_count * output.cell_bytes)
        with nogil:
            error = solve_block(&self.window, white_level, red_level, &output)
        return error / (2.0 * EQUITY_SCALE)

    def get_white_win_probability(self, size_t white_hand, size_t red_hand, bint is_red_to_move):
        if not (0 < white_hand < self.white.graph.hand_count and 0 < red_hand < self.red.graph.hand_count):
            raise ValueError(f"white_hand={white_hand} and red_hand={red_hand} must be indices of unfinished hands")
        cdef size_t red_level = self.red.graph.levels[red_hand]
        cdef size_t column = red_hand - self.red.graph.level_starts[red_level]
        self.check_block(self.white.graph.levels[white_hand], red_level)
        cdef const int* values = get_white_row(&self.window, white_hand, red_level, column // LANES, is_red_to_move)
        return 0.5 + values[column % LANES] / (2.0 * EQUITY_SCALE)

    def find_max_regret(self, size_t white_level, size_t red_level, policy):
        self.check_block(white_level, red_level)
        cdef const int* policy_in = <const int*>get_read_pointer(
            policy, self.white.graph.hand_count * SCORE_COUNT * sizeof(int)
        )
        cdef Regret regret
        with nogil:
            regret = find_max_regret(&self.window, white_level, red_level, policy_in)
        return regret.value / (2.0 * EQUITY_SCALE), regret.white_hand, regret.red_hand, get_distance(regret.score)
