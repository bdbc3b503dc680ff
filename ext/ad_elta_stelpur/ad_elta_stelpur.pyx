"""Ad Elta Stelpur: the race templates, compiled for this game, and the classes that build its tables.

_tavern_ext/ad_elta_stelpur.pyi documents the methods.
"""

from libc.string cimport memcpy

from ad_elta_stelpur.evaluation cimport count_weights, evaluate_position
from ad_elta_stelpur.index cimport (
    Layout, count_cells, count_rotations, decode_cell, free_layout, init_layout, is_slice_key, locate_position,
)
from ad_elta_stelpur.rules cimport Rules, generate_steps, has_collision, has_won, init_rules, write_pieces
from ad_elta_stelpur.solver cimport (
    OpenList, SliceBounds, compute_first_stage, init_row, store_row_bounds, update_row_stages, write_row_codes,
)
from ad_elta_stelpur.stages cimport (
    CODE_SHIFT, PROBABILITY_ONE, SUCCESSOR_STAGE_COUNT, Bounds, OpenCell, Scratch, SliceTables, init_scratch,
    init_slice_tables, update_stage, write_row_stage_values,
)
from common.allocations cimport Allocations, allocate_zeroed, free_allocations
from common.binomial cimport init_binomials
from common.bits cimport u32
from common.buffers cimport get_byte_count, get_read_pointer, get_write_pointer
from common.race cimport i64

include "../templates/race_engine.pxi"
include "../templates/race_playout.pxi"
include "../templates/monte_carlo.pxi"
include "../templates/expectimax.pxi"

init_binomials()

CODE_SCALE = PROBABILITY_ONE >> CODE_SHIFT


cdef class RingEngine(Engine):
    def count_rotations(self, size_t opponent_count):
        if not 1 <= opponent_count <= self.rules.piece_count:
            raise ValueError(f"opponent_count must be from 1 to {self.rules.piece_count}, got {opponent_count}")
        cdef const u32* row_points = self.layout.row_points[opponent_count]
        cdef size_t row
        return [count_rotations(row_points[row]) for row in range(self.layout.row_counts[opponent_count])]


cdef class ThreadScratch:
    cdef Scratch scratch

    def __cinit__(self, u32 column_count):
        init_scratch(&self.scratch, column_count)

    def __dealloc__(self):
        free_allocations(&self.scratch.allocations)


cdef class SliceLayout:
    cdef RingEngine engine
    cdef SliceTables tables
    cdef object capture_buffer

    def __cinit__(self, RingEngine engine not None, size_t key, stages, capture_values):
        engine.count_cells(key)  # raises for an invalid key
        self.engine = engine
        self.capture_buffer = capture_values
        init_slice_tables(&self.tables, &engine.layout, key, stages)
        if self.tables.opponent_count > 1:
            self.tables.capture_values = <const u32*>get_read_pointer(
                capture_values, count_cells(&engine.layout, key - 1) * SUCCESSOR_STAGE_COUNT * sizeof(u32)
            )

    def __dealloc__(self):
        free_allocations(&self.tables.allocations)

    @property
    def row_count(self):
        return self.tables.row_count

    @property
    def column_count(self):
        return self.tables.column_count

    cdef int check_row_range(self, size_t start, size_t stop) except -1:
        if not start <= stop <= self.tables.row_count:
            raise ValueError(f"start={start} and stop={stop} are not a range of the {self.tables.row_count} rows")
        return 0

    cdef Scratch* get_scratch(self, ThreadScratch scratch) except NULL:
        if scratch.scratch.column_count != self.tables.column_count:
            raise ValueError(
                f"scratch must have {self.tables.column_count} columns, got {scratch.scratch.column_count}"
            )
        return &scratch.scratch

    def write_stage_values(self, ThreadScratch scratch not None, size_t start, size_t stop, twin_codes, stage_values):
        self.check_row_range(start, stop)
        cdef const SliceTables* tables = &self.tables
        cdef Scratch* thread_scratch = self.get_scratch(scratch)
        cdef size_t twin_cell_count = count_cells(tables.layout, 8 * tables.opponent_count + tables.mover_count)
        cdef const u32* codes_in = <const u32*>get_read_pointer(twin_codes, twin_cell_count * sizeof(u32))
        cdef u32* values_out = <u32*>get_write_pointer(
            stage_values, tables.row_count * SUCCESSOR_STAGE_COUNT * tables.column_count * sizeof(u32)
        )
        cdef size_t row
        with nogil:
            for row in range(start, stop):
                write_row_stage_values(tables, row, thread_scratch, codes_in, values_out)


cdef class IntervalSolver:
    cdef SliceLayout layout
    cdef SliceBounds solver
    cdef Allocations allocations
    cdef object buffers
    cdef OpenCell* free_pool  # the unused end of the pool of open lists
    cdef size_t free_pool_size
    cdef size_t unlisted_row_count
    cdef size_t max_list_size

    def __cinit__(self, SliceLayout layout not None, cell_buffer, list_pool):
        cdef size_t row_count = layout.tables.row_count
        cdef size_t cell_count = row_count * layout.tables.column_count
        self.layout = layout
        self.buffers = (cell_buffer, list_pool)
        self.solver.update_stage = update_stage
        self.solver.tables = &layout.tables
        self.solver.bounds = <Bounds*>get_write_pointer(cell_buffer, cell_count * (sizeof(Bounds) + 2 * sizeof(u32)))
        self.solver.twin_cells = <u32*>(self.solver.bounds + cell_count)
        self.solver.resolved_sums = self.solver.twin_cells + cell_count
        self.solver.open_lists = <OpenList*>allocate_zeroed(&self.allocations, row_count * sizeof(OpenList))
        self.solver.max_widths = <u32*>allocate_zeroed(&self.allocations, row_count * sizeof(u32))
        self.free_pool = <OpenCell*>get_write_pointer(list_pool, 0)
        self.free_pool_size = get_byte_count(list_pool) // sizeof(OpenCell)
        self.unlisted_row_count = row_count

    def __dealloc__(self):
        free_allocations(&self.allocations)

    cdef const u32* read_rows(self, rows) except? NULL:
        cdef const u32* rows_in = <const u32*>get_read_pointer(rows, 0)
        cdef size_t index
        for index in range(get_byte_count(rows) // sizeof(u32)):
            if rows_in[index] >= self.solver.tables.row_count or not self.solver.max_widths[rows_in[index]]:
                raise ValueError(f"rows[{index}] is {rows_in[index]}, which init_rows has not initialised")
        return rows_in

    cdef const Bounds* get_twin_bounds(self, IntervalSolver twin) except NULL:
        cdef const SliceTables* tables = self.solver.tables
        cdef const SliceTables* twin_tables = twin.solver.tables
        if twin_tables.mover_count != tables.opponent_count or twin_tables.opponent_count != tables.mover_count:
            raise ValueError(
                f"twin must be slice {tables.opponent_count}v{tables.mover_count}, "
                f"got {twin_tables.mover_count}v{twin_tables.opponent_count}"
            )
        return twin.solver.bounds

    def init_rows(self, size_t start, size_t stop):
        cdef size_t row
        self.layout.check_row_range(start, stop)
        with nogil:
            for row in range(start, stop):
                init_row(&self.solver, row)

    def begin_sweep(self):
        self.max_list_size = self.free_pool_size // max(self.unlisted_row_count, <size_t>1)

    def write_bound_widths(self, widths):
        cdef size_t row_count = self.solver.tables.row_count
        cdef double* widths_out = <double*>get_write_pointer(widths, row_count * sizeof(double))
        cdef size_t row
        for row in range(row_count):
            widths_out[row] = self.solver.max_widths[row] / <double>PROBABILITY_ONE

    def fetch_twin_bounds(self, IntervalSolver twin not None, rows, first_stages):
        cdef size_t column_count = self.solver.tables.column_count
        cdef size_t row_count = get_byte_count(rows) // sizeof(u32)
        cdef const Bounds* twin_bounds = self.get_twin_bounds(twin)
        cdef const u32* rows_in = self.read_rows(rows)
        cdef Bounds* values_out = <Bounds*>get_write_pointer(first_stages, row_count * column_count * sizeof(Bounds))
        cdef size_t index
        with nogil:
            for index in range(row_count):
                compute_first_stage(&self.solver, twin_bounds, rows_in[index], values_out + index * column_count)

    def update_bounds(self, ThreadScratch scratch not None, rows, first_stages):
        cdef size_t column_count = self.solver.tables.column_count
        cdef size_t row_count = get_byte_count(rows) // sizeof(u32)
        cdef const u32* rows_in = self.read_rows(rows)
        cdef const Bounds* values_in = <const Bounds*>get_read_pointer(
            first_stages, row_count * column_count * sizeof(Bounds)
        )
        cdef Scratch* thread_scratch = self.layout.get_scratch(scratch)
        cdef size_t index
        cdef size_t row
        cdef size_t open_count
        with nogil:
            for index in range(row_count):
                row = rows_in[index]
                memcpy(thread_scratch.stage_values, values_in + index * column_count, column_count * sizeof(Bounds))
                open_count = update_row_stages(&self.solver, thread_scratch, row)
                store_row_bounds(&self.solver, thread_scratch, row)
                if not self.solver.open_lists[row].cells and open_count <= self.max_list_size:
                    with gil:  # the GIL guards the pool
                        self.store_open_list(row, thread_scratch.open_cells, open_count)

    cdef void store_open_list(self, size_t row, const OpenCell* cells, size_t cell_count) noexcept:
        if cell_count <= self.free_pool_size:
            self.solver.open_lists[row].cells = <OpenCell*>memcpy(self.free_pool, cells, cell_count * sizeof(OpenCell))
            self.free_pool += cell_count
            self.free_pool_size -= cell_count
            self.unlisted_row_count -= 1

    def write_codes(self, IntervalSolver twin not None, rows, codes):
        cdef size_t cell_count = self.solver.tables.row_count * self.solver.tables.column_count
        cdef size_t row_count = get_byte_count(rows) // sizeof(u32)
        cdef const Bounds* twin_bounds = self.get_twin_bounds(twin)
        cdef const u32* rows_in = self.read_rows(rows)
        cdef u32* codes_out = <u32*>get_write_pointer(codes, cell_count * sizeof(u32))
        cdef i64 max_error = 0
        cdef i64 row_error
        cdef size_t index
        with nogil:
            for index in range(row_count):
                row_error = write_row_codes(&self.solver, twin_bounds, rows_in[index], codes_out)
                max_error = max(max_error, row_error)
        return max_error / (4.0 * PROBABILITY_ONE)
