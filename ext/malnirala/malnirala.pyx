"""Malnirala: the templates, compiled for this game, and the class that builds its tables."""

from libc.stdlib cimport free
from libc.string cimport memset

from common.binomial cimport init_binomials
from common.bitboard128 cimport u128
from common.bits cimport u8, u16, u32, u64
from common.buffers cimport get_cell_bytes, get_write_pointer
from malnirala.exits cimport DoublePush, ExitSlices, add_double_pushes, free_double_pushes, init_exits, write_exit_codes
from malnirala.index cimport (
    SET_COUNT, Layout, SliceShape, count_arrangements, count_cells, decode_arrangement, decode_cell, decode_row,
    free_layout, get_cell_index, get_slice_key, init_layout, init_shape, is_slice_key, is_slice_prepared, prepare_slice,
)
from malnirala.retrograde cimport (
    BlockTask, SideTable, apply_double_pushes, apply_exits, collect_candidates, fill_mirror_block,
    generate_anchor_unmoves, generate_lead_unmoves, generate_tail_unmoves, init_block, mirror_frontier,
    remove_lane_escapes, remove_piece_escapes, select_block, sweep_losses, write_codes,
)
from malnirala.rows cimport RowTables, allocate_zeroed, count_leads, free_row_tables, get_mirror_block, init_row_tables
from malnirala.rules cimport (
    BLACK, MAX_MOVES, MAX_TEXT_LENGTH, PAWN, SQUARE_COUNT, TYPE_COUNT, Move, Rules, State, count_moves, generate_moves,
    get_termination, get_termination_code, init_rules, is_valid_state, make_move, write_position,
)
from malnirala.sweep cimport RayTree, init_ray_tree
from malnirala.tally cimport tally_codes

# For search.pxi, which uses these in nested includes that cython-lint does not follow.
from malnirala.evaluation cimport (
    FEATURE_COUNT, HAS_LAZY_EVAL, PHASE_COUNT, count_features, estimate_eval_delta, get_phase,  # no-cython-lint
)
from malnirala.evaluation_tables cimport (
    EvaluationTables, init_evaluation_tables,  # no-cython-lint
)
from malnirala.tactics cimport (
    CONTINUATION_SIZE, HISTORY_SIZE, Threats, compute_threats, generate_captures,  # no-cython-lint
    generate_quiet_moves, get_continuation_index, get_history_index, has_winning_capture, is_capture,  # no-cython-lint
    make_null_move, may_have_other_win, score_capture, score_quiet_move, see_at_least,  # no-cython-lint
)

include "../templates/engine.pxi"
include "../templates/random_move.pxi"
include "../templates/board_playout.pxi"
include "../templates/monte_carlo.pxi"
include "../templates/index.pxi"
include "../templates/search.pxi"

init_binomials()

# The stages of one block's task, in order. They are called through pointers, so that they are not inlined and each
# loop has all the registers.
ctypedef void (*Stage)(BlockTask*) noexcept nogil
cdef Stage[11] PLY_STAGES = [
    generate_tail_unmoves,
    generate_lead_unmoves,
    generate_anchor_unmoves,
    apply_exits,
    apply_double_pushes,
    collect_candidates,
    remove_lane_escapes,
    remove_piece_escapes,
    write_codes,
    mirror_frontier,
    NULL,
]
cdef Stage[6] SWEEP_PLY_STAGES = [apply_exits, sweep_losses, remove_lane_escapes, write_codes, mirror_frontier, NULL]


cdef inline void resolve_block(BlockTask* task) noexcept nogil:
    cdef Stage* stage = &SWEEP_PLY_STAGES[0] if task.ray_tree else &PLY_STAGES[0]
    while stage[0]:
        stage[0](task)
        stage += 1


cdef class RetrogradeSolver:
    """Solves a slice and its twin. The blocks are divided into parts, which Python threads process in parallel."""

    cdef Index index
    cdef RowTables* row_tables
    cdef SideTable tables[2]
    cdef ExitSlices exits
    cdef RayTree ray_tree
    cdef u128* predecessors
    cdef u8* dirty_flags
    cdef size_t cell_bytes
    cdef size_t thread_count
    cdef size_t block_count
    cdef size_t padded_row_count
    cdef int winner
    cdef list buffers  # keeps alive the arrays that the pointers refer to
    cdef readonly size_t part_count

    def __cinit__(self, Index index not None, u64 key, bint has_lead, size_t part_count, white_cells, black_cells):
        cdef int side
        index.require_slice(key)
        self.index = index
        self.buffers = [white_cells, black_cells]
        self.cell_bytes = get_cell_bytes(white_cells)
        self.row_tables = <RowTables*>allocate_zeroed(sizeof(RowTables))
        init_row_tables(self.row_tables, &index.layout, &index.rules, key, has_lead)
        init_ray_tree(&self.ray_tree, self.row_tables)
        self.block_count = self.row_tables.shape.symmetry_group.anchor_count * self.row_tables.leads.count
        self.part_count = min(part_count, self.block_count)
        self.padded_row_count = (self.row_tables.tails.count + 63) // 64 * 64
        for side in range(2):
            self.tables[side].cells = <u8*>get_write_pointer(
                self.buffers[side], count_cells(&index.layout, key) * self.cell_bytes
            )
            self.tables[side].frontier_sizes = <u32*>allocate_zeroed(self.block_count * sizeof(u32))
            self.tables[side].double_pushes = <DoublePush**>allocate_zeroed(self.block_count * sizeof(DoublePush*))

    def __dealloc__(self):
        cdef size_t side
        cdef size_t block
        for side in range(2):
            for block in range(self.block_count if self.tables[side].double_pushes else 0):
                free_double_pushes(self.tables[side].double_pushes[block])
            free(self.tables[side].double_pushes)
            free(self.tables[side].frontier_sizes)
        if self.row_tables:
            free_row_tables(self.row_tables)
        free(self.row_tables)

    cdef (size_t, size_t) get_block_range(self, size_t part, bint is_ready) except *:
        if not is_ready or part >= self.part_count:
            raise ValueError(f"part {part} or the thread is out of range, or the methods were called out of order")
        return self.block_count * part // self.part_count, self.block_count * (part + 1) // self.part_count

    def set_exits(self, bint side, dict tables not None):
        cdef ExitSlices exits
        init_exits(&exits, self.row_tables, side, self.cell_bytes, tables)
        self.buffers.append(dict(tables))
        self.exits = exits

    def score_exits(self, size_t part):
        cdef size_t first_block
        cdef size_t end_block
        cdef size_t block
        cdef size_t row
        cdef size_t rows_per_block = self.row_tables.tails.count
        cdef u128 sets[SET_COUNT]
        cdef u128 lanes
        cdef u8* cells = self.tables[self.exits.side].cells
        # The opponent's double pushes, which this side can capture en passant.
        cdef DoublePush** double_pushes = self.tables[self.exits.side ^ 1].double_pushes
        first_block, end_block = self.get_block_range(part, self.exits.cell_bytes)
        with nogil:
            for block in range(first_block, end_block):
                if get_mirror_block(self.row_tables, block) < block:
                    continue
                for row in range(block * rows_per_block, (block + 1) * rows_per_block):
                    lanes = decode_row(self.row_tables.layout, &self.row_tables.shape, row, sets)
                    write_exit_codes(
                        self.row_tables, &self.exits, sets, lanes, cells + row * SQUARE_COUNT * self.cell_bytes
                    )
                    if lanes and sets[PAWN] and sets[TYPE_COUNT + PAWN]:
                        if not add_double_pushes(self.row_tables, &self.exits, sets, row, lanes, double_pushes + block):
                            raise MemoryError

    cdef void* allocate_buffer(self, allocate, size_t byte_count) except NULL:
        self.buffers.append(allocate(byte_count))
        return get_write_pointer(self.buffers[-1], byte_count)

    def allocate_buffers(self, size_t thread_count, allocate):
        cdef size_t side
        cdef size_t row_count = self.block_count * self.row_tables.tails.count
        self.thread_count = 0
        for side in range(2):
            self.tables[side].candidates = <u128*>self.allocate_buffer(allocate, row_count * sizeof(u128))
            self.tables[side].frontier = <u128*>self.allocate_buffer(allocate, row_count * sizeof(u128))
            self.tables[side].wake_tags = <u8*>self.allocate_buffer(allocate, row_count)
            memset(self.tables[side].frontier_sizes, 0, self.block_count * sizeof(u32))
        row_count = self.padded_row_count * min(thread_count, self.part_count)
        self.predecessors = <u128*>memset(
            self.allocate_buffer(allocate, row_count * sizeof(u128)), 0, row_count * sizeof(u128)
        )
        self.dirty_flags = <u8*>memset(self.allocate_buffer(allocate, row_count), 0, row_count)
        self.thread_count = min(thread_count, self.part_count)

    def init_pass(self, bint winner, size_t part):
        cdef size_t first_block
        cdef size_t end_block
        cdef size_t block
        cdef int side
        cdef BlockTask task
        first_block, end_block = self.get_block_range(part, self.thread_count)
        self.winner = winner
        task.row_tables = self.row_tables
        task.cell_bytes = self.cell_bytes
        with nogil:
            for block in range(first_block, end_block):
                select_block(&task, block)
                for side in range(2):
                    task.own = &self.tables[side]
                    init_block(&task, side != winner)

    def resolve_cells(self, u16 code, size_t thread, size_t part):
        cdef size_t first_block
        cdef size_t end_block
        cdef size_t block
        cdef BlockTask task
        first_block, end_block = self.get_block_range(part, thread < self.thread_count)
        task.row_tables = self.row_tables
        task.cell_bytes = self.cell_bytes
        task.side = self.winner ^ code & 1
        task.code = code
        task.own = &self.tables[task.side]
        task.opponent = &self.tables[task.side ^ 1]
        task.resolved_count = 0
        task.ray_tree = &self.ray_tree if self.ray_tree.ray_count and task.side == BLACK and code & 1 else NULL
        task.predecessors = self.predecessors + thread * self.padded_row_count
        task.dirty_flags = self.dirty_flags + thread * self.padded_row_count
        with nogil:
            for block in range(first_block, end_block):
                select_block(&task, block)
                if get_mirror_block(self.row_tables, block) >= block:
                    resolve_block(&task)
        return task.resolved_count

    def fill_mirror_blocks(self, size_t part):
        cdef size_t first_block
        cdef size_t end_block
        cdef size_t block
        cdef size_t side
        cdef BlockTask task
        first_block, end_block = self.get_block_range(part, True)
        task.row_tables = self.row_tables
        with nogil:
            for block in range(first_block, end_block):
                select_block(&task, block)
                for side in range(2 if get_mirror_block(self.row_tables, block) < block else 0):
                    if self.cell_bytes == 1:
                        fill_mirror_block(&task, self.tables[side].cells)
                    else:
                        fill_mirror_block(&task, <u16*>self.tables[side].cells)


def get_slice_shape(Index index not None, u64 key):
    cdef SliceShape shape
    index.require_slice(key)
    init_shape(&index.layout, key, &shape)
    return shape.symmetry_group.anchor_count, shape.unlimited_row_count, count_leads(&index.layout, &shape), shape.turn
