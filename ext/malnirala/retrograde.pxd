"""Retrograde analysis of a Malnirala slice and its twin, one lane mask at a time.

One side's wins and the other side's losses depend only on each other and on the exits. So there are two *passes*, one
for each winner. In a pass, odd codes are resolved in the loser's table and even codes in the winner's.

Each ply generates the unmoves of the *frontier*, the positions that the previous ply resolved. A predecessor is a win
if the winner is to move. If the loser is to move, it is a loss unless it has an *escape*: a move to a position that is
not yet won.

A task gathers all the predecessors in one block. It writes only to that block and its mirror image, so threads need no
synchronisation within a ply. malnirala.pyx lists the stages of a task in order.
"""

from libc.string cimport memchr, memset

from common.bitboard128 cimport Vector128, bit128, load128, pop_lsb128, popcount128, u128
from common.bits cimport lsb, prefetch, u8, u16, u32, u64
from common.cells cimport Cell, read_code
from malnirala.exits cimport DoublePush
from malnirala.index cimport ROW_BITS
from malnirala.lanes cimport apply_row_exits, fill_lanes, get_wake_tag, init_row
from malnirala.rows cimport (
    MoveTable, RowTables, allows_en_passant, get_king_neighbours, get_mirror_block, get_piece_square, get_row_offsets,
    get_successor_block, get_unblocked_moves, permute_lanes,
)
from malnirala.rules cimport BLACK, SQUARE_COUNT, WHITE, all_squares
from malnirala.sweep cimport RayTree, sweep_tile

cdef enum:
    ROW_PREFETCH_DISTANCE = 12  # in rows of cells
    MASK_PREFETCH_DISTANCE = 64  # in lane masks

# The positions with one side to move.
ctypedef struct SideTable:
    u8* cells
    # By row. For the winner, the lanes that are not yet won. For the loser, the unresolved lanes that have no exit,
    # or whose exit code has been reached.
    u128* candidates
    u8* wake_tags  # by row
    u128* frontier  # a list for each block, starting at its first row; an entry is row << SQUARE_COUNT | lane mask
    u32* frontier_sizes  # by block
    DoublePush** double_pushes  # by block

# The state of one thread while it processes one block in one ply.
ctypedef struct BlockTask:
    const RowTables* row_tables
    const RayTree* ray_tree  # NULL unless this ply uses sweep_losses
    int side
    int code
    size_t cell_bytes
    SideTable* own
    const SideTable* opponent
    size_t block
    size_t first_row  # of the block; other row indices are relative to it
    int anchor
    u64 lead_squares
    u128 occupied  # by the anchor and the lead
    u128* predecessors  # by row: a lane mask; zero between tasks
    size_t resolved_count
    u8* dirty_flags  # by row: whether `predecessors` may be non-zero


cdef inline void select_block(BlockTask* task, size_t block) noexcept nogil:
    cdef const RowTables* tables = task.row_tables
    cdef size_t lead = block % tables.leads.count
    task.block = block
    task.first_row = block * tables.tails.count
    task.anchor = tables.shape.symmetry_group.anchors[block // tables.leads.count]
    task.lead_squares = tables.leads.squares[lead]
    task.occupied = tables.rules.square_masks[task.anchor] | tables.leads.occupied[lead]


cdef inline size_t get_entry_row(const u128* entry) noexcept nogil:
    return (<const u64*>entry)[1] >> SQUARE_COUNT - 64


cdef inline bint has_lanes(const u128* entry) noexcept nogil:
    return (<const u64*>entry)[0] | (<const u64*>entry)[1] << ROW_BITS != 0


cdef inline void add_predecessors(const BlockTask* task, size_t row, Vector128 lanes) noexcept nogil:
    (<Vector128*>task.predecessors)[row] |= lanes
    task.dirty_flags[row] = 1


cdef inline void generate_tail_unmoves(BlockTask* task_pointer) noexcept nogil:
    """Mark the predecessors by moves of the tail and of the lane, which stay within the block."""
    cdef BlockTask task = task_pointer[0]  # a local copy, which the compiler knows that no store can alias
    cdef const RowTables* tables = task.row_tables
    cdef const u128* frontier = task.opponent.frontier + task.first_row
    cdef Vector128 lanes
    cdef size_t index
    cdef size_t row
    cdef size_t base_row
    cdef u64 squares
    cdef u64 moves
    cdef int piece
    cdef int square
    cdef int move
    cdef int first_piece = max(tables.side_offsets[task.side], tables.lead_piece_count)
    cdef const MoveTable* move_table
    cdef const u32* row_offsets
    for index in range(task.opponent.frontier_sizes[task.block]):
        row = get_entry_row(frontier + index)
        lanes = load128(frontier + index)
        squares = task.lead_squares | tables.tails.squares[row]
        if task.side == BLACK:
            task.predecessors[row] |= get_king_neighbours(tables, frontier[index] & all_squares())
            task.dirty_flags[row] = 1
        for piece in range(first_piece, tables.side_offsets[task.side + 1]):
            square = get_piece_square(squares, piece)
            row_offsets = get_row_offsets(tables, squares, piece)
            move_table = &tables.pieces[piece].move_tables[1][square]
            base_row = row - row_offsets[square]
            moves = get_unblocked_moves(tables, move_table, task.anchor, squares, task.side)
            while moves:
                move = lsb(moves)
                add_predecessors(
                    &task, base_row + row_offsets[move_table.squares[move]], lanes & ~load128(move_table.paths + move)
                )
                moves &= moves - 1


cdef inline void _generate_lead_piece_unmoves(const BlockTask* task_pointer, int piece) noexcept nogil:
    cdef BlockTask task = task_pointer[0]
    cdef const RowTables* tables = task.row_tables
    cdef int move
    cdef int square = get_piece_square(task.lead_squares, piece)
    cdef const u32* row_offsets = get_row_offsets(tables, task.lead_squares, piece)
    cdef const MoveTable* move_table = &tables.pieces[piece].move_tables[0][square]
    cdef const u128* occupied = tables.tails.occupied
    cdef const u128* frontier
    cdef size_t index
    cdef size_t row
    cdef size_t successor_first_row
    cdef u128 path
    cdef Vector128 unblocked_lanes
    cdef bint is_double_push
    for move in range(move_table.count):
        path = move_table.paths[move]
        successor_first_row = task.first_row - row_offsets[square] + row_offsets[move_table.squares[move]]
        if path & task.occupied:
            continue
        frontier = task.opponent.frontier + successor_first_row
        is_double_push = move_table.en_passant_origins != 0 and move == move_table.count - 1
        unblocked_lanes = ~load128(move_table.paths + move)
        for index in range(task.opponent.frontier_sizes[successor_first_row // tables.tails.count]):
            prefetch(frontier + index + MASK_PREFETCH_DISTANCE)
            row = get_entry_row(frontier + index)
            if is_double_push and allows_en_passant(tables, move_table, tables.tails.squares[row], task.side):
                continue
            if not path & occupied[row]:
                add_predecessors(&task, row, load128(frontier + index) & unblocked_lanes)


cdef inline void generate_lead_unmoves(BlockTask* task) noexcept nogil:
    cdef int piece
    cdef int end_piece = min(task.row_tables.lead_piece_count, task.row_tables.side_offsets[task.side + 1])
    for piece in range(task.row_tables.side_offsets[task.side], end_piece):
        _generate_lead_piece_unmoves(task, piece)


cdef inline void generate_anchor_unmoves(BlockTask* task_pointer) noexcept nogil:
    cdef BlockTask task = task_pointer[0]
    cdef const RowTables* tables = task.row_tables
    cdef u128 targets = tables.rules.king_attacks[task.anchor] & ~task.occupied if task.side == WHITE else 0
    cdef const u128* frontier
    cdef const u32* images
    cdef size_t index
    cdef size_t row
    cdef size_t block
    cdef int target
    cdef int inverse_symmetry
    while targets:
        target = pop_lsb128(&targets)
        inverse_symmetry = tables.inverse_symmetries[tables.shape.symmetry_group.anchor_symmetries[target]]
        block = get_successor_block(tables, task.block, target)
        frontier = task.opponent.frontier + block * tables.tails.count
        images = tables.tails.images[inverse_symmetry]
        for index in range(task.opponent.frontier_sizes[block]):
            prefetch(frontier + index + MASK_PREFETCH_DISTANCE)
            row = get_entry_row(frontier + index)
            if inverse_symmetry:
                add_predecessors(&task, images[row], permute_lanes(tables, inverse_symmetry, frontier + index))
            else:
                add_predecessors(&task, row, load128(frontier + index))


cdef inline void apply_exits(BlockTask* task) noexcept nogil:
    """Process the lanes whose exit code is the current code: they are wins, or become candidates for a loss."""
    cdef u8* wake_tags = task.own.wake_tags + task.first_row
    cdef u128* woken_rows = task.own.frontier + task.first_row  # scratch space, until collect_candidates fills it
    cdef size_t index
    cdef size_t row
    cdef size_t woken_count = 0
    cdef size_t row_count = task.row_tables.tails.count
    cdef u8* tag = <u8*>memchr(wake_tags, get_wake_tag(task.code), row_count)
    cdef u128 lanes
    while tag:
        woken_rows[woken_count] = tag - wake_tags
        woken_count += 1
        tag = <u8*>memchr(tag + 1, get_wake_tag(task.code), wake_tags + row_count - tag - 1)
    for index in range(woken_count):
        prefetch_row(task, <size_t>woken_rows[min(index + ROW_PREFETCH_DISTANCE, woken_count - 1)])
        row = <size_t>woken_rows[index]
        if task.cell_bytes == 1:
            lanes = apply_row_exits(task.own.cells + (task.first_row + row) * SQUARE_COUNT, task.code, wake_tags + row)
        else:
            lanes = apply_row_exits(
                <u16*>task.own.cells + (task.first_row + row) * SQUARE_COUNT, task.code, wake_tags + row
            )
        if task.code & 1:
            task.own.candidates[task.first_row + row] |= lanes
        task.predecessors[row] |= 0 if task.ray_tree else lanes
        task.dirty_flags[row] = 1


cdef inline void prefetch_row(const BlockTask* task, size_t row) noexcept nogil:
    cdef const u8* cells = task.own.cells + (task.first_row + row) * SQUARE_COUNT * task.cell_bytes
    prefetch(task.own.candidates + task.first_row + row)
    prefetch(cells)
    prefetch(cells + SQUARE_COUNT // 2 * task.cell_bytes)
    prefetch(cells + SQUARE_COUNT * task.cell_bytes - 1)


cdef inline int _is_resolved_before(int opponent_code, int code) noexcept nogil:
    """Return whether `opponent_code` was resolved in this pass before `code`."""
    return 0 < opponent_code < code and (opponent_code ^ code) & 1


cdef inline void apply_double_pushes(BlockTask* task) noexcept nogil:
    """Process the double pushes that allow a capture en passant.

    Such a push wins if the opponent loses both in the stored position and by the capture. It loses if either wins.
    That would be wrong if the capture were the only legal move, which needs more pieces than any table has.
    """
    cdef const DoublePush* double_push = task.own.double_pushes[task.block]
    cdef const u8* cells
    cdef u128 lanes
    cdef u128 resolved_lanes
    cdef int lane
    cdef int stored_code
    cdef int capture_code
    cdef int resolves_wins = ~task.code & 1
    while double_push and not resolves_wins:
        add_predecessors(task, double_push.row, load128(task.own.candidates + task.first_row + double_push.row))
        double_push = double_push.next
    double_push = task.own.double_pushes[task.block]
    while double_push:
        cells = task.opponent.cells + double_push.successor_row * SQUARE_COUNT * task.cell_bytes
        lanes = double_push.lanes & task.own.candidates[task.first_row + double_push.row]
        resolved_lanes = 0
        while lanes:
            lane = pop_lsb128(&lanes)
            stored_code = read_code(cells + lane * task.cell_bytes, task.cell_bytes)
            capture_code = double_push.capture_codes[lane]
            if (
                _is_resolved_before(stored_code, task.code)
                + _is_resolved_before(capture_code, task.code) > resolves_wins
            ):
                resolved_lanes |= bit128(lane)
        if resolves_wins:
            add_predecessors(task, double_push.row, load128(&resolved_lanes))
        else:
            task.predecessors[double_push.row] &= resolved_lanes | ~double_push.lanes
        double_push = double_push.next


cdef inline bint _remove_entry_escapes(const BlockTask* task, u128* entry) noexcept nogil:
    """Clear the lanes of `entry` in which a row piece or the anchor has an escape. Return whether any lane is left."""
    cdef const RowTables* tables = task.row_tables
    cdef const u128* escapes = task.opponent.candidates
    cdef size_t base_row
    cdef size_t row = get_entry_row(entry)
    cdef u64 moves
    cdef u64 squares = task.lead_squares | tables.tails.squares[row]
    cdef Vector128 lanes = load128(entry)
    cdef int piece
    cdef int square
    cdef int move
    cdef int symmetry
    cdef const MoveTable* move_table
    cdef const u32* row_offsets
    for piece in range(tables.side_offsets[task.side + 1] - 1, tables.side_offsets[task.side] - 1, -1):
        square = get_piece_square(squares, piece)
        row_offsets = get_row_offsets(tables, squares, piece)
        move_table = &tables.pieces[piece].move_tables[0][square]
        base_row = task.first_row + row - row_offsets[square]
        moves = get_unblocked_moves(tables, move_table, task.anchor, squares, task.side)
        while moves:
            move = lsb(moves)
            lanes &= (
                ~load128(escapes + base_row + row_offsets[move_table.squares[move]]) | load128(move_table.paths + move)
            )
            moves &= moves - 1
        (<Vector128*>entry)[0] = lanes
        if not has_lanes(entry):
            return False
    cdef u128 targets = tables.rules.king_attacks[task.anchor] if task.side == WHITE else 0
    while targets and has_lanes(entry):
        square = pop_lsb128(&targets)
        symmetry = tables.shape.symmetry_group.anchor_symmetries[square]
        base_row = get_successor_block(tables, task.block, square) * tables.tails.count
        (<Vector128*>entry)[0] &= ~permute_lanes(
            tables, tables.inverse_symmetries[symmetry], escapes + base_row + tables.tails.images[symmetry][row]
        )
    return has_lanes(entry)


cdef inline void collect_candidates(BlockTask* task_pointer) noexcept nogil:
    """Write the candidates that are predecessors to the frontier, and clear the task's scratch arrays."""
    cdef BlockTask task = task_pointer[0]
    cdef u128* frontier = task.own.frontier + task.first_row
    cdef const u128* candidates = task.own.candidates + task.first_row
    cdef u64* dirty_flags = <u64*>task.dirty_flags
    cdef size_t word
    cdef size_t row
    cdef size_t frontier_size = 0
    cdef size_t row_count = task.row_tables.tails.count
    cdef u128 lanes
    for word in range((row_count + 7) // 8):
        if dirty_flags[word]:
            prefetch(candidates + 8 * word + MASK_PREFETCH_DISTANCE)
            prefetch(candidates + 8 * word + MASK_PREFETCH_DISTANCE + 4)
            dirty_flags[word] = 0
            for row in range(8 * word, min(8 * word + 8, row_count)):
                lanes = task.predecessors[row] & candidates[row]
                task.predecessors[row] = 0
                frontier[frontier_size] = lanes | <u128>row << SQUARE_COUNT
                frontier_size += lanes != 0
    task.own.frontier_sizes[task.block] = frontier_size


cdef inline void remove_lane_escapes(BlockTask* task_pointer) noexcept nogil:
    """Remove the candidate losses in which the lane has an escape. This branchless test rejects most candidates."""
    if not task_pointer.code & 1 or task_pointer.side != BLACK:
        return
    cdef BlockTask task = task_pointer[0]
    cdef u128* frontier = task.own.frontier + task.first_row
    cdef const u128* escapes = task.opponent.candidates + task.first_row
    cdef size_t index
    cdef size_t frontier_size = 0
    cdef size_t candidate_count = task.own.frontier_sizes[task.block]
    cdef u128 escaping_lanes
    cdef u128 entry
    for index in range(candidate_count):
        prefetch(escapes + get_entry_row(frontier + min(index + MASK_PREFETCH_DISTANCE, candidate_count - 1)))
        escaping_lanes = get_king_neighbours(task.row_tables, escapes[get_entry_row(frontier + index)]) & all_squares()
        entry = frontier[index] & ~escaping_lanes
        frontier[frontier_size] = entry
        frontier_size += entry & all_squares() != 0
    task.own.frontier_sizes[task.block] = frontier_size


cdef inline void remove_piece_escapes(BlockTask* task_pointer) noexcept nogil:
    """Remove the candidate losses in which any other piece has an escape."""
    if not task_pointer.code & 1:
        return
    cdef BlockTask task = task_pointer[0]
    cdef u128* frontier = task.own.frontier + task.first_row
    cdef size_t index
    cdef size_t frontier_size = 0
    cdef size_t candidate_count = task.own.frontier_sizes[task.block]
    for index in range(candidate_count):
        frontier[frontier_size] = frontier[index]
        frontier_size += _remove_entry_escapes(&task, frontier + frontier_size)
    task.own.frontier_sizes[task.block] = frontier_size


cdef inline void sweep_losses(BlockTask* task_pointer) noexcept nogil:
    """Write the candidate losses of each tile that has a new win for white or a reached exit code. See sweep.pxd."""
    cdef BlockTask task = task_pointer[0]
    cdef const RowTables* tables = task.row_tables
    cdef const u128* escapes = task.opponent.candidates + task.first_row
    cdef const u128* candidates = task.own.candidates + task.first_row
    cdef u128* frontier = task.own.frontier + task.first_row
    cdef u128 empty_lanes[SQUARE_COUNT]
    cdef u128 escaping_lanes[SQUARE_COUNT]
    cdef u128 lanes
    cdef size_t index
    cdef size_t tile
    cdef size_t row
    cdef size_t frontier_size = 0
    cdef u64 squares
    cdef int square
    for index in range(task.opponent.frontier_sizes[task.block]):
        task.dirty_flags[get_entry_row(task.opponent.frontier + task.first_row + index)] = 1
    for square in range(SQUARE_COUNT):
        empty_lanes[square] = ~tables.rules.square_masks[square] if square != task.anchor else 0
    for tile in range(tables.tails.count // SQUARE_COUNT):
        row = tile * SQUARE_COUNT
        if not memchr(task.dirty_flags + row, 1, SQUARE_COUNT):
            continue
        memset(task.dirty_flags + row, 0, SQUARE_COUNT)
        squares = task.lead_squares | tables.tails.squares[row]
        for index in range(tables.side_offsets[BLACK]):
            empty_lanes[get_piece_square(squares, index)] = 0
        sweep_tile(task.ray_tree, escapes + row, empty_lanes, escaping_lanes)
        for index in range(tables.side_offsets[BLACK]):
            square = get_piece_square(squares, index)
            empty_lanes[square] = ~tables.rules.square_masks[square] if square != task.anchor else 0
        for square in range(SQUARE_COUNT):
            prefetch(escapes + row + square + SQUARE_COUNT)
            prefetch(candidates + row + square + SQUARE_COUNT)
            lanes = candidates[row + square] & ~escaping_lanes[square]
            frontier[frontier_size] = lanes | <u128>(row + square) << SQUARE_COUNT
            frontier_size += lanes != 0
    task.own.frontier_sizes[task.block] = frontier_size


cdef inline void write_codes(BlockTask* task_pointer) noexcept nogil:
    """Write the current code to the cells of the frontier, and remove them from the candidates."""
    cdef BlockTask task = task_pointer[0]
    cdef const u128* frontier = task.own.frontier + task.first_row
    cdef u128* candidates = task.own.candidates + task.first_row
    cdef u8* cells = task.own.cells + task.first_row * SQUARE_COUNT * task.cell_bytes
    cdef size_t index
    cdef size_t row
    cdef size_t resolved_count = 0
    cdef size_t frontier_size = task.own.frontier_sizes[task.block]
    cdef u128 lanes
    for index in range(frontier_size):
        prefetch_row(&task, get_entry_row(frontier + min(index + ROW_PREFETCH_DISTANCE, frontier_size - 1)))
        row = get_entry_row(frontier + index)
        lanes = frontier[index] & all_squares()
        candidates[row] ^= lanes
        resolved_count += popcount128(lanes)
        if task.cell_bytes == 1:
            fill_lanes(task.row_tables, cells + row * SQUARE_COUNT, <const u8*>(frontier + index), task.code)
        else:
            while lanes:
                (<u16*>cells)[row * SQUARE_COUNT + pop_lsb128(&lanes)] = task.code
    task_pointer.resolved_count += resolved_count


cdef inline void mirror_frontier(BlockTask* task_pointer) noexcept nogil:
    """Write the image of the block's frontier to its mirror block."""
    cdef BlockTask task = task_pointer[0]
    cdef const RowTables* tables = task.row_tables
    cdef size_t index
    cdef size_t row
    cdef size_t mirror_block = get_mirror_block(tables, task.block)
    cdef size_t frontier_size = task.own.frontier_sizes[task.block]
    cdef const u128* frontier = task.own.frontier + task.first_row
    cdef u128* mirror_entries = task.own.frontier + mirror_block * tables.tails.count
    cdef Vector128* candidates = <Vector128*>task.own.candidates + mirror_block * tables.tails.count
    cdef Vector128 lanes
    cdef int symmetry = tables.fixing_symmetries[task.anchor]
    task.own.frontier_sizes[mirror_block] = frontier_size
    for index in range(frontier_size if mirror_block != task.block else 0):
        row = tables.tails.images[symmetry][get_entry_row(frontier + index)]
        lanes = permute_lanes(tables, symmetry, frontier + index)
        (<Vector128*>mirror_entries)[index] = lanes
        (<u64*>(mirror_entries + index))[1] |= row << SQUARE_COUNT - 64
        if not task.code & 1:  # only the winner's candidates are read from a mirror block
            candidates[row] ^= lanes


cdef inline void fill_mirror_block(const BlockTask* task, Cell* cells) noexcept nogil:
    """Copy the block's cells from its mirror block."""
    cdef const RowTables* tables = task.row_tables
    cdef int lane
    cdef int symmetry = tables.fixing_symmetries[task.anchor]
    cdef const u8* permutation = tables.layout.permutations[symmetry]
    cdef size_t row
    cdef size_t source_first_row = get_mirror_block(tables, task.block) * tables.tails.count
    cdef const Cell* source
    cdef Cell* target = cells + task.first_row * SQUARE_COUNT
    for row in range(tables.tails.count):
        source = cells + (source_first_row + tables.tails.images[symmetry][row]) * SQUARE_COUNT
        for lane in range(SQUARE_COUNT):
            target[row * SQUARE_COUNT + lane] = source[permutation[lane]]


cdef inline void init_block(const BlockTask* task, bint is_loser) noexcept nogil:
    """Initialise the candidates and wake tags of one block of `task.own` for a new pass."""
    cdef const RowTables* tables = task.row_tables
    cdef u128 occupied
    cdef u128 lanes
    cdef size_t row
    cdef bint is_image = get_mirror_block(tables, task.block) < task.block
    task.own.frontier_sizes[task.block] = 0
    for row in range(task.first_row, task.first_row + tables.tails.count):
        occupied = task.occupied | tables.tails.occupied[row - task.first_row]
        lanes = all_squares() ^ occupied if popcount128(occupied) > tables.side_offsets[2] else 0
        if is_image:
            task.own.candidates[row] = lanes
        elif task.cell_bytes == 1:
            task.own.candidates[row] = init_row(
                task.own.cells + row * SQUARE_COUNT, lanes, is_loser, task.own.wake_tags + row
            )
        else:
            task.own.candidates[row] = init_row(
                <u16*>task.own.cells + row * SQUARE_COUNT, lanes, is_loser, task.own.wake_tags + row
            )
