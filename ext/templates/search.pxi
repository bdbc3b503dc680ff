# The Model and Search classes of a board game: alpha-beta search and proof search. README.md has the contract.
# Each part uses only those above it.

include "search/model.pxi"
include "search/thread.pxi"
include "search/history.pxi"
include "search/move_picker.pxi"
include "search/alpha_beta.pxi"
include "search/root.pxi"
include "search/proof.pxi"
include "search/api.pxi"
