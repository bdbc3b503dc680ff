"""Merrils and Nine Men's Morris: the templates, compiled for this game, and the classes that build its tables."""

from libc.stdlib cimport calloc, free
from libc.string cimport memset

from common.binomial cimport init_binomials
from common.bits cimport AVX2, aligned_free, bit, next_subset, u8, u16, u32, u64
from common.buffers cimport get_cell_bytes, get_read_pointer, get_write_pointer
from common.cells cimport LOST
from common.update_queue cimport UpdateQueue, clear_queue
from mills.band_solver cimport BandTask, convert_rows_to_scores, copy_band_to_rows, score_arrivals, solve_band
from mills.index cimport (
    SYMMETRY_COUNT, Layout, Material, count_arrangements, count_cells, count_columns, decode_arrangement, decode_cell,
    decode_material, fill_duplicate_cells, free_layout, get_cell_index, get_slice_key, init_byte_tables, init_layout,
    init_rows, is_slice_key, is_slice_prepared, prepare_slice, tally_codes,
)
from mills.lanes cimport (
    BANDS_PER_GROUP, BAND_LANES, GROUP_LANES, LaneMask, SlotGeometry, create_geometry, create_twin_mapper,
)
from mills.move_list cimport build_move_list, free_move_list
from mills.playout cimport make_random_move
from mills.retrograde cimport Group, GroupTask, SliceInfo, finish_group, init_group, resolve_group
from mills.rules cimport (
    MAX_MOVES, MAX_TEXT_LENGTH, Move, Rules, State, can_fly, count_moves, generate_moves, get_termination,
    get_termination_code, init_rules, is_valid_state, make_move, write_position,
)

# For search.pxi, which uses these in nested includes that cython-lint does not follow.
from mills.evaluation cimport (
    FEATURE_COUNT, HAS_LAZY_EVAL, PHASE_COUNT, EvaluationTables, count_features, estimate_eval_delta,  # no-cython-lint
    get_phase, init_evaluation_tables,  # no-cython-lint
)
from mills.tactics cimport (
    CONTINUATION_SIZE, HISTORY_SIZE, Threats, compute_threats, generate_captures,  # no-cython-lint
    generate_quiet_moves, get_continuation_index, get_history_index, has_winning_capture, is_capture,  # no-cython-lint
    make_null_move, may_have_other_win, score_capture, score_quiet_move, see_at_least,  # no-cython-lint
)

include "../templates/engine.pxi"
include "../templates/board_playout.pxi"
include "../templates/monte_carlo.pxi"
include "../templates/index.pxi"
include "../templates/search.pxi"

init_binomials()
if not AVX2:
    init_byte_tables()

BAND_ROWS = BAND_LANES
GROUP_ROWS = GROUP_LANES


cdef class BandSolver:
    """Computes one ply of minimax for a slice, one band at a time. See band_solver.pxd."""

    cdef Index index
    cdef Material material
    cdef int arrived_count
    cdef size_t cell_bytes
    cdef readonly bint includes_quiet_moves
    cdef readonly size_t row_count
    cdef readonly size_t column_count
    cdef readonly size_t next_row_count
    cdef readonly size_t next_column_count
    cdef readonly size_t capture_column_count

    def __cinit__(self, Index index not None, u64 key, size_t cell_bytes, bint includes_quiet_moves):
        index.require_slice(key)
        if cell_bytes != 1 and cell_bytes != 2:
            raise ValueError(f"cell_bytes must be 1 or 2, got {cell_bytes}")
        self.index = index
        self.material = decode_material(key)
        self.cell_bytes = cell_bytes
        self.includes_quiet_moves = includes_quiet_moves
        self.arrived_count = self.material.mover_count + (self.material.mover_hand > 0)
        init_rows(&index.layout, self.arrived_count)
        self.row_count = index.layout.set_tables[self.material.opponent_count].row_count
        self.column_count = count_columns(self.material.mover_count, self.material.opponent_count)
        self.next_row_count = index.layout.set_tables[self.arrived_count].row_count
        self.next_column_count = count_columns(self.material.opponent_count, self.arrived_count)
        if self.material.opponent_count:
            self.capture_column_count = count_columns(self.material.opponent_count - 1, self.arrived_count)

    cdef size_t count_band_rows(self, size_t band, size_t row_count) except 0:
        if band >= (row_count + BAND_LANES - 1) // BAND_LANES:
            raise ValueError(f"band {band} is out of range for {row_count} rows")
        return min(<size_t>BAND_LANES, row_count - band * BAND_LANES)

    cdef size_t count_arrival_bytes(self, size_t band_count):
        return band_count * BAND_LANES * self.next_column_count * self.cell_bytes * (1 + self.includes_quiet_moves)

    cdef int score_successor_band(self, object codes, int mover_count, size_t band, void* scores) except -1:
        """Convert one band of a successor slice, whose mover has `mover_count` pieces, from `codes` to `scores`."""
        cdef const Layout* layout = &self.index.layout
        cdef size_t row_count = self.count_band_rows(band, self.next_row_count)
        cdef size_t column_count = count_columns(mover_count, self.arrived_count)
        cdef void* source = get_write_pointer(codes, row_count * column_count * self.cell_bytes)
        with nogil:
            if self.cell_bytes == 1:
                fill_duplicate_cells(
                    layout, mover_count, self.arrived_count, band * BAND_LANES, row_count, <u8*>source, False
                )
                convert_rows_to_scores(<const u8*>source, row_count, column_count, <u8*>scores)
            else:
                fill_duplicate_cells(
                    layout, mover_count, self.arrived_count, band * BAND_LANES, row_count, <u16*>source, False
                )
                convert_rows_to_scores(<const u16*>source, row_count, column_count, <u16*>scores)
        return 0

    def score_arrivals(self, size_t band, next_codes, capture_codes, scratch, arrivals):
        cdef size_t row_count = self.count_band_rows(band, self.next_row_count)
        cdef size_t capture_bytes = BAND_LANES * self.capture_column_count * self.cell_bytes
        cdef u8* target = <u8*>get_write_pointer(arrivals, self.count_arrival_bytes(band + 1))
        target += self.count_arrival_bytes(band)
        cdef u8* scratch_start = <u8*>get_write_pointer(
            scratch, capture_bytes + self.includes_quiet_moves * BAND_LANES * self.next_column_count * self.cell_bytes
        )
        cdef u8* quiet_scores = scratch_start + capture_bytes if self.includes_quiet_moves else NULL
        cdef u8* capture_slice_scores = (
            scratch_start if capture_codes is not None and self.material.opponent_count else NULL
        )
        cdef const Layout* layout = &self.index.layout
        cdef int opponent_count = self.material.opponent_count
        cdef SlotGeometry* geometry
        if quiet_scores:
            self.score_successor_band(next_codes, opponent_count, band, quiet_scores)
        if capture_slice_scores:
            self.score_successor_band(capture_codes, opponent_count - 1, band, capture_slice_scores)
        with nogil:
            geometry = create_geometry(
                &self.index.rules,
                layout.set_tables[self.arrived_count].rows + band * BAND_LANES,
                row_count,
                BAND_LANES,
                False,
                False,
            )
            if not geometry:
                raise MemoryError
            if self.cell_bytes == 1:
                score_arrivals(
                    layout, geometry, opponent_count, self.next_column_count, quiet_scores, capture_slice_scores, target
                )
            else:
                score_arrivals(
                    layout,
                    geometry,
                    opponent_count,
                    self.next_column_count,
                    <u16*>quiet_scores,
                    <u16*>capture_slice_scores,
                    <u16*>target,
                )
            aligned_free(geometry)

    def solve_band(self, size_t band, arrivals, band_cells):
        cdef size_t row_count = self.count_band_rows(band, self.row_count)
        cdef size_t cell_count = BAND_LANES * self.column_count
        cdef size_t arrival_bytes = self.count_arrival_bytes((self.next_row_count + BAND_LANES - 1) // BAND_LANES)
        cdef void* source = NULL if arrivals is None else <void*>get_read_pointer(arrivals, arrival_bytes)
        cdef void* target = get_write_pointer(band_cells, cell_count * self.cell_bytes)
        cdef const Layout* layout = &self.index.layout
        cdef bint is_flying = can_fly(&self.index.rules, self.material.mover_count, self.material.mover_hand)
        cdef u32 images[BAND_LANES * SYMMETRY_COUNT]
        cdef SlotGeometry* geometry
        cdef BandTask task
        with nogil:
            task.mapper = create_twin_mapper(
                layout, self.arrived_count, self.material.opponent_count, band * BAND_LANES, row_count, images
            )
            geometry = create_geometry(&self.index.rules, task.mapper.rows, row_count, BAND_LANES, is_flying, True)
            if not geometry:
                raise MemoryError
            task.layout = layout
            task.geometry = geometry
            task.mover_sets = &layout.set_tables[self.material.mover_count]
            task.is_placing = self.material.mover_hand > 0
            task.includes_quiet_moves = self.includes_quiet_moves
            task.arrived_count = self.arrived_count
            task.row_count = row_count
            task.arrival_column_count = count_columns(self.arrived_count, self.material.opponent_count)
            task.next_column_count = self.next_column_count
            if self.cell_bytes == 1:
                solve_band(&task, <const u8*>source, cell_count, <u8*>target)
            else:
                solve_band(&task, <const u16*>source, cell_count, <u16*>target)
            aligned_free(geometry)

    def copy_band_to_rows(self, size_t band, band_cells, codes):
        cdef size_t row_count = self.count_band_rows(band, self.row_count)
        cdef size_t row_bytes = self.column_count * self.cell_bytes
        cdef const void* source = get_read_pointer(band_cells, BAND_LANES * row_bytes)
        cdef u8* target = <u8*>get_write_pointer(codes, self.row_count * row_bytes) + band * BAND_LANES * row_bytes
        cdef const Layout* layout = &self.index.layout
        cdef int mover_count = self.material.mover_count
        cdef int opponent_count = self.material.opponent_count
        cdef size_t first_row = band * BAND_LANES
        with nogil:
            if self.cell_bytes == 1:
                copy_band_to_rows(<const u8*>source, row_count, self.column_count, target)
                fill_duplicate_cells(layout, mover_count, opponent_count, first_row, row_count, target, True)
            else:
                copy_band_to_rows(<const u16*>source, row_count, self.column_count, <u16*>target)
                fill_duplicate_cells(layout, mover_count, opponent_count, first_row, row_count, <u16*>target, True)


cdef class RetrogradeSolver:
    """Solves a slice and its twin in place, one group at a time. See retrograde.pxd."""

    cdef Index index
    cdef list buffers
    cdef SliceInfo slice_infos[2]
    cdef Group* groups
    cdef UpdateQueue* queues  # by [code & 1][thread][group], followed by each thread's free list
    cdef size_t cell_bytes
    cdef size_t thread_count
    cdef size_t max_column_count
    cdef u8* scratch
    cdef size_t scratch_bytes
    cdef readonly size_t group_count

    def __cinit__(self, Index index not None, dict slices not None, size_t thread_count, allocate):
        cdef size_t slice_index
        cdef size_t slice_count = len(slices)
        cdef Material material
        cdef SliceInfo* slice_info
        self.index = index
        self.thread_count = thread_count
        self.buffers = list(slices.values())
        keys = list(slices)
        for slice_index in range(slice_count):
            index.require_slice(keys[slice_index])
            material = decode_material(keys[slice_index])
            twin_key = 1 << 16 | material.opponent_count | material.mover_count << 8
            if (
                material.mover_hand
                or material.opponent_hand
                or not material.mover_count
                or keys[slice_count - 1 - slice_index] != twin_key
            ):
                raise ValueError(f"slices must be a slice with empty hands and its twin, got the keys {keys}")
            slice_info = &self.slice_infos[slice_index]
            slice_info.twin = &self.slice_infos[slice_count - 1 - slice_index]
            slice_info.mover_count = material.mover_count
            slice_info.opponent_count = material.opponent_count
            slice_info.is_flying = can_fly(&index.rules, material.mover_count, 0)
            slice_info.row_count = index.layout.set_tables[material.opponent_count].row_count
            slice_info.column_count = count_columns(material.mover_count, material.opponent_count)
            slice_info.first_group = self.group_count
            self.group_count += (slice_info.row_count + GROUP_LANES - 1) // GROUP_LANES
            self.max_column_count = max(self.max_column_count, slice_info.column_count)
        self.cell_bytes = get_cell_bytes(self.buffers[0])
        self.groups = <Group*>calloc(self.group_count, sizeof(Group))
        self.queues = <UpdateQueue*>calloc(thread_count * (2 * self.group_count + 1), sizeof(UpdateQueue))
        if not self.groups or not self.queues:
            raise MemoryError
        for slice_index in range(slice_count):
            self.init_slice(&self.slice_infos[slice_index], self.buffers[slice_index], allocate)
        self.scratch_bytes = (self.max_column_count + self.max_column_count // GROUP_LANES + 1) * sizeof(LaneMask)
        self.scratch = self.allocate_buffer(allocate, thread_count * self.scratch_bytes)
        memset(self.scratch, 0, thread_count * self.scratch_bytes)

    cdef u8* allocate_buffer(self, object allocate, size_t byte_count) except NULL:
        self.buffers.append(allocate(byte_count))
        return <u8*>get_write_pointer(self.buffers[len(self.buffers) - 1], byte_count)

    cdef int init_slice(self, SliceInfo* slice_info, object cells, object allocate) except -1:
        """Allocate the arrays of one slice, and divide them among its groups."""
        cdef size_t group_index
        cdef size_t column
        cdef size_t band_count = (slice_info.row_count + BAND_LANES - 1) // BAND_LANES
        cdef size_t group_count = (slice_info.row_count + GROUP_LANES - 1) // GROUP_LANES
        cdef size_t capture_stride = (slice_info.column_count + 63) & ~63
        cdef u8* codes = <u8*>get_write_pointer(
            cells, band_count * BAND_LANES * slice_info.column_count * self.cell_bytes
        )
        cdef u8* next_capture_codes = self.allocate_buffer(allocate, band_count * capture_stride * self.cell_bytes)
        cdef LaneMask* masks = <LaneMask*>self.allocate_buffer(
            allocate, 3 * group_count * slice_info.column_count * sizeof(LaneMask)
        )
        cdef u32 slots = bit(slice_info.mover_count) - 1
        cdef Group* group
        slice_info.column_slots = <u32*>self.allocate_buffer(allocate, slice_info.column_count * sizeof(u32))
        for column in range(slice_info.column_count):
            slice_info.column_slots[column] = slots
            slots = next_subset(slots)
        for group_index in range(group_count):
            group = &self.groups[slice_info.first_group + group_index]
            group.slice_info = slice_info
            group.first_row = group_index * GROUP_LANES
            group.row_count = min(<size_t>GROUP_LANES, slice_info.row_count - group.first_row)
            group.band_count = (group.row_count + BAND_LANES - 1) // BAND_LANES
            group.codes = codes + group.first_row * slice_info.column_count * self.cell_bytes
            group.next_capture_codes = (
                next_capture_codes + group_index * BANDS_PER_GROUP * capture_stride * self.cell_bytes
            )
            group.capture_stride = capture_stride
            group.unresolved = masks + 3 * group_index * slice_info.column_count
            group.pending_captures = group.unresolved + slice_info.column_count
            group.winning_arrivals = group.pending_captures + slice_info.column_count
        return 0

    def __dealloc__(self):
        cdef size_t index
        if self.groups and self.queues:
            for index in range(self.group_count):
                free_move_list(&self.groups[index].move_list)
            for index in range(self.thread_count * (2 * self.group_count + 1)):
                clear_queue(&self.queues[index], NULL)
        free(self.groups)
        free(self.queues)

    cdef Group* get_group(self, size_t group_index, bint is_initialised) except NULL:
        if group_index >= self.group_count or (self.groups[group_index].move_list.masks != NULL) != is_initialised:
            raise ValueError(f"group_index {group_index} is out of range, or init_group was not called exactly once")
        return &self.groups[group_index]

    def init_group(self, size_t group_index):
        cdef Group* group = self.get_group(group_index, False)
        cdef SliceInfo* slice_info = group.slice_info
        cdef const Layout* layout = &self.index.layout
        cdef const u32* rows = layout.set_tables[slice_info.opponent_count].rows + group.first_row
        cdef SlotGeometry* geometry
        cdef bint is_built
        with nogil:
            geometry = create_geometry(
                &self.index.rules, rows, group.row_count, GROUP_LANES, slice_info.is_flying, True
            )
            is_built = (
                geometry != NULL
                and build_move_list(&group.move_list, layout, geometry, slice_info.mover_count, slice_info.column_count)
            )
            aligned_free(geometry)
            if not is_built:
                raise MemoryError
            if self.cell_bytes == 1:
                init_group(group, <u8*>group.codes)
            else:
                init_group(group, <u16*>group.codes)
        return group.max_capture_code

    def resolve_cells(self, int code, size_t thread, size_t group_index):
        cdef Group* group = self.get_group(group_index, True)
        cdef SliceInfo* slice_info = group.slice_info
        cdef size_t queues_per_ply = self.thread_count * self.group_count
        cdef UpdateQueue* input_queues = self.queues + (~code & 1) * queues_per_ply + group_index
        cdef UpdateQueue* free_list = self.queues + 2 * queues_per_ply + thread
        cdef GroupTask task
        if thread >= self.thread_count or code < LOST or code >> 8 * self.cell_bytes:
            raise ValueError(f"thread {thread} or code {code} is out of range")
        with nogil:
            task.rules = &self.index.rules
            task.group = group
            task.code = code
            task.output_queues = (
                self.queues + (code & 1) * queues_per_ply + thread * self.group_count + slice_info.twin.first_group
            )
            task.free_list = free_list[0]
            task.losing_arrivals = <LaneMask*>(self.scratch + thread * self.scratch_bytes)
            task.dirty_columns = <u64*>(task.losing_arrivals + self.max_column_count)
            task.resolved_count = 0
            task.update_count = 0
            task.out_of_memory = False
            task.mapper = create_twin_mapper(
                &self.index.layout,
                slice_info.mover_count,
                slice_info.opponent_count,
                group.first_row,
                group.row_count,
                task.images,
            )
            if self.cell_bytes == 1:
                resolve_group(&task, <u8*>group.codes, input_queues, self.thread_count, self.group_count)
            else:
                resolve_group(&task, <u16*>group.codes, input_queues, self.thread_count, self.group_count)
        free_list[0] = task.free_list
        if task.out_of_memory:
            raise MemoryError
        return task.resolved_count

    def finish_group(self, size_t group_index):
        cdef Group* group = self.get_group(group_index, True)
        with nogil:
            if self.cell_bytes == 1:
                finish_group(group, <u8*>group.codes)
            else:
                finish_group(group, <u16*>group.codes)
