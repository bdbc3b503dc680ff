# What the search knows of one game and never changes: its rules, evaluation weights and pruning parameters.

from libc.math cimport log
from libc.string cimport memcpy

from common.bits cimport u8
from common.buffers cimport get_read_pointer, get_write_pointer
from common.features cimport WEIGHT_SCALE, FeatureVector, WeightedSum
from common.search_scores cimport MIN_MATE_SCORE

cdef enum:
    LOG_TABLE_SIZE = 64

ctypedef struct SearchParameters:
    # Margins are in hundredths of a piece.
    int futility_margin  # for each ply of depth
    int futility_max_depth  # the greatest depth of all futility, late move and SEE pruning
    int quiet_skip_margin  # added to the futility margin before quiet moves are skipped
    int late_move_count  # late move pruning starts after this many moves, plus the square of the depth
    int reduction_factor  # hundredths of a ply for each ln(depth) * ln(move number)
    int quiescence_plies
    int aspiration_window
    int lazy_eval_margin  # the greatest error expected of an incremental estimate after a quiet move
    int lazy_eval_capture_margin  # and after a capture

ctypedef struct SearchModel:
    Rules rules
    EvaluationTables tables
    SearchParameters parameters
    short weights[PHASE_COUNT][FEATURE_COUNT]
    int log_table[LOG_TABLE_SIZE]  # 32 * ln(index)


cdef inline int evaluate(const SearchModel* model, const State* state) noexcept nogil:
    """Return the static evaluation for the side to move. It is never a mate score."""
    cdef WeightedSum features = WeightedSum(&model.weights[get_phase(state)][0], 0)
    count_features(&model.tables, &model.rules, state, &features)
    return max(1 - MIN_MATE_SCORE, min(features.total // WEIGHT_SCALE, MIN_MATE_SCORE - 1))


cdef inline bint is_in_check(const SearchModel* model, const State* state) noexcept nogil:
    """Return whether the opponent threatens a capture that would end the game."""
    return has_winning_capture(&model.tables, &model.rules, state, state.turn ^ 1)


cdef class Model:
    cdef SearchModel data
    weight_shape = PHASE_COUNT, FEATURE_COUNT

    def __cinit__(self, Engine engine not None, weights, SearchParameters parameters, **description):
        cdef size_t weight_bytes = sizeof(self.data.weights)
        cdef int index
        self.data.rules = engine.rules
        self.data.parameters = parameters
        memcpy(&self.data.weights[0][0], get_read_pointer(weights, weight_bytes), weight_bytes)
        init_evaluation_tables(&self.data.tables, &self.data.rules, description)
        for index in range(1, LOG_TABLE_SIZE):
            self.data.log_table[index] = <int>(32 * log(index) + 0.5)

    def extract_features(self, states, feature_matrix, phases, is_quiet):
        cdef const SearchModel* model = &self.data
        cdef size_t state_count = count_states(states)
        cdef const State* states_in = read_valid_states(&model.rules, states, 0, state_count)
        cdef FeatureVector features = FeatureVector(
            <short*>get_write_pointer(feature_matrix, state_count * sizeof(model.weights[0]))
        )
        cdef short* phases_out = <short*>get_write_pointer(phases, state_count * sizeof(short))
        cdef u8* is_quiet_out = <u8*>get_write_pointer(is_quiet, state_count)
        cdef Move captures[MAX_MOVES]
        cdef const State* state
        cdef size_t index
        cdef int capture_index
        for index in range(state_count):
            state = states_in + index
            count_features(&model.tables, &model.rules, state, &features)
            features.values += <size_t>FEATURE_COUNT
            phases_out[index] = get_phase(state)
            is_quiet_out[index] = not get_termination(&model.rules, state)
            for capture_index in range(generate_captures(&model.rules, state, captures)):
                is_quiet_out[index] &= not see_at_least(&model.tables, &model.rules, state, captures[capture_index], 1)
