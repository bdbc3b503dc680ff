"""Canonical keys and symmetry classes."""

import numpy as np
import pytest

from tavern_solve import Tablebase, load_game
from tavern_solve.games.symmetry import canonical, canonical_batch


@pytest.mark.parametrize(("name", "slice_name"), [("merrils", "2v2"), ("halatafl", "2vF"), ("malnirala", "KvK")])
def test_class_count_matches_table_statistics(name, slice_name):
    tables = Tablebase(load_game(name))
    batch = tables.positions(slice_name)
    classes, class_indices = np.unique(canonical_batch(tables.game, batch), axis=0, return_inverse=True)
    assert len(classes) == sum(tables.stats(slice_name).as_json()["classes"].values())
    assert len(set(zip(class_indices.ravel(), tables.probe_batch(batch).depths, strict=True))) == len(classes)
    assert canonical(tables.game.from_array(batch[99:100])[0]) == classes[class_indices.ravel()[99]].tobytes()


@pytest.mark.parametrize(
    ("name", "rules", "first", "second", "is_equivalent"),
    [
        ("merrils", {}, "w../.../.../....../.../.../.b. w 1 2", "b../.../.../....../.../.../.w. b 2 1", True),
        ("merrils", {}, "w../.../.../....../.../.../.b. w 1 2", "w../.../.../....../.../.../.b. w 2 1", False),
        ("malnirala", {}, "k9/10/10/10/10/10/10/1P8/10/K9 w", "9k/10/8p1/10/10/10/10/10/10/9K b", True),
        ("malnirala", {}, "k9/10/10/10/10/10/10/1P8/10/K9 w", "K9/10/1P8/10/10/10/10/10/10/k9 w", False),
        ("malnirala", {}, "k9/10/10/10/10/10/10/1P8/10/K9 w", "10/10/10/10/10/10/10/10/2P7/K8k w", False),
        ("malnirala", {}, "k9/10/10/10/10/10/10/1R8/10/K9 w", "10/10/10/10/10/10/10/10/2R7/K8k w", True),
        ("malnirala", {}, "k9/10/10/Pp8/10/10/10/10/10/K9 w - b8", "k9/10/10/Pp8/10/10/10/10/10/K9 w", False),
        ("malnirala", {"cross": "b2"}, "k9/10/10/10/10/10/10/10/10/K9 w", "9k/10/10/10/10/10/10/10/10/9K w", False),
        ("ad-elta-stelpur", {}, f"ww.r{'.' * 20} w", f"r.w{'.' * 20}r r", True),
        ("ad-elta-stelpur", {}, f"ww.r{'.' * 20} w", f"r.ww{'.' * 20} w", False),
        ("ahnu-and-dhivu", {}, "1,6/2 w", "2/1,6 r", True),
        ("ahnu-and-dhivu", {}, "1,6/2 w", "2/1,6 w", False),
    ],
)
def test_canonical_keys_are_equal_only_for_equivalent_positions(name, rules, first, second, is_equivalent):
    game = load_game(name, **rules)
    assert (canonical(game.position(first)) == canonical(game.position(second))) == is_equivalent
