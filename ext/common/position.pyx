# cython: nonecheck=True
"""The methods of a board game's Position that Python loops call for every move."""

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject, PyTypeObject, Py_TYPE

cdef tuple NO_ARGUMENTS = ()


@cython.final
cdef class MoveDispatch:
    """Holds what all positions of a game share: its engine's bound methods, and a cache of parsed moves."""

    cdef object list_move_names
    cdef object list_children
    cdef object play_move
    cdef object play_listed_move
    cdef object get_termination
    cdef object parse_move
    cdef object format_move
    cdef dict move_codes  # by canonical move name

    def __cinit__(self, engine, parse_move, format_move, dict move_codes not None):
        self.list_move_names = engine.list_move_names
        self.list_children = engine.list_children
        self.play_move = engine.play_move
        self.play_listed_move = engine.play_listed_move
        self.get_termination = engine.get_termination
        self.parse_move = parse_move
        self.format_move = format_move
        self.move_codes = move_codes

    cdef get_move_code(self, move):
        cdef PyObject* cached_code = PyDict_GetItemWithError(self.move_codes, move)
        if cached_code:
            return <object>cached_code
        code = self.parse_move(move)
        self.move_codes[self.format_move(code)] = code
        return code


cdef class PositionCore:
    cdef readonly object game
    cdef readonly bytes state
    cdef MoveDispatch dispatch

    def __init__(self, game, bytes state not None):
        self.game = game
        self.state = state
        self.dispatch = game._move_dispatch

    @classmethod
    def __class_getitem__(cls, _types):
        return cls

    def legal_moves(self, roll=None):
        """Return the moves of the side to move. A game that is over has none. `roll` must be None."""
        if roll is not None:
            self.game.normalize_roll(roll)  # raises InputError
        return self.dispatch.list_move_names(self.state)

    def play(self, move):
        """Return the position after `move`. Raise InvalidMoveError or IllegalMoveError if it cannot be played."""
        child_state = self.dispatch.play_listed_move(self.state, move)
        if child_state is None:
            code = self.dispatch.get_move_code(move)
            child_state = self.dispatch.play_move(self.state, code)
            if child_state is None:
                raise self._make_illegal_move_error(self.dispatch.format_move(code))
        return copy_with_state(self, child_state)

    def outcome(self):
        """Return the outcome of the game, or None if it is not over."""
        termination = self.dispatch.get_termination(self.state)
        return self.game.describe_termination(self.state, termination) if termination else None

    def _list_children(self):
        cdef bytes states = self.dispatch.list_children(self.state)
        cdef Py_ssize_t state_bytes = len(self.state)
        cdef Py_ssize_t index
        return [
            copy_with_state(self, states[index * state_bytes:(index + 1) * state_bytes])
            for index in range(len(states) // state_bytes)
        ]


cdef inline PositionCore copy_with_state(PositionCore source, bytes state):
    """Create another position of the same game without calling __init__, which would take longer than a move."""
    cdef PyTypeObject* position_type = Py_TYPE(source)
    cdef PositionCore position = <PositionCore>position_type.tp_new(<type>position_type, <PyObject*>NO_ARGUMENTS, NULL)
    position.game = source.game
    position.state = state
    position.dispatch = source.dispatch
    return position
