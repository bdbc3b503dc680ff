"""Reference implementations of the two races, written from the rules alone and sharing no code with the product.

A position is (white's points, red's points, the side to move), with sorted tuples, and 0 for white.
"""

from fractions import Fraction
from itertools import combinations, product

import numpy as np


class NaiveRace:
    def list_successors(self, position, roll):
        white, red, turn = position
        if self.get_winner(position) is not None:
            return set()
        next_turn = turn if roll == "5" else 1 - turn
        pairs = self.list_move_results(*((red, white) if turn else (white, red)), roll)
        return {(*(pair[::-1] if turn else pair), next_turn) for pair in pairs}

    def solve(self, filter_successors=lambda position, roll, successors: successors):
        """Return white's win probability in every position, by value iteration to convergence."""
        positions = list(self.list_positions())
        indices = {position: index for index, position in enumerate(positions)}
        unfinished = [position for position in positions if self.get_winner(position) is None]
        rows = [indices[position] for position in unfinished]
        signs = np.array([1 - 2 * turn for _, _, turn in unfinished])
        values = np.array([self.get_winner(position) == 0 for position in positions], float)
        transitions = []
        for roll, probability in self.rolls.items():
            successor_lists = [
                [indices[child] for child in filter_successors(position, roll, self.list_successors(position, roll))]
                for position in unfinished
            ]
            width = max(map(len, successor_lists))
            padded_lists = [(successors * width)[:width] for successors in successor_lists]
            transitions.append((float(probability), np.array(padded_lists)))
        while True:
            new_values = sum(
                probability * signs * (signs[:, None] * values[successors]).max(axis=1)
                for probability, successors in transitions
            )
            if abs(new_values - values[rows]).max() < 1e-15:
                return dict(zip(positions, values.tolist(), strict=True))
            values[rows] = new_values


class NaiveAdEltaStelpur(NaiveRace):
    def __init__(self, counters=6):
        self.counters = counters
        self.rolls = {}
        for dice in product("123456", repeat=2):
            name = max(dice) + min(dice)
            self.rolls[name] = self.rolls.get(name, 0) + Fraction(1, 36)

    def format_position(self, position):
        white, red, turn = position
        board = "".join("w" if point in white else "r" if point in red else "." for point in range(1, 25))
        return f"{board} {'wr'[turn]}"

    def get_winner(self, position):
        return 0 if not position[1] else 1 if not position[0] else None

    def make_random_position(self, rng):
        """Return a random position. Half are dense, so that counters often land on their own side's."""
        white_count = rng.randint(1, self.counters)
        red_count = rng.randint(1, self.counters)
        start = rng.randrange(24)
        span = rng.choice([24, white_count + red_count + 1])
        points = [(start + offset) % 24 + 1 for offset in rng.sample(range(span), white_count + red_count)]
        return tuple(sorted(points[:white_count])), tuple(sorted(points[white_count:])), rng.randrange(2)

    def list_positions(self):
        """List the positions with at most one counter a side."""
        sides = [(), *((point,) for point in range(1, 25))]
        return [(white, red, turn) for white, red, turn in product(sides, sides, (0, 1)) if white != red]

    def list_move_results(self, mover, opponent, roll):
        high, low = map(int, roll)
        distances = [die for die in (high, low) if die in (1, 6)]
        if high == low:
            distances = [high] * (4 if high == 6 else 2)
        results = set()
        for order in (distances, distances[::-1]):
            pairs = {(mover, opponent)}
            for distance in order:
                pairs = {result for pair in pairs for result in self.iterate_step_results(*pair, distance)}
            results |= pairs
        return results

    def iterate_step_results(self, mover, opponent, distance):
        if not opponent:
            yield mover, opponent
            return
        for source in mover:
            target = (source + distance - 1) % 24 + 1
            if target in mover:
                while target in mover or target in opponent:
                    target = target % 24 + 1
            yield tuple(sorted({*mover, target} - {source})), tuple(point for point in opponent if point != target)


class NaiveAhnuAndDhivu(NaiveRace):
    def __init__(self, holes=25, pieces=5, must_move=True):
        self.holes = holes
        self.pieces = pieces
        self.must_move = must_move
        self.head = tuple(range(holes - pieces + 1, holes + 1))
        self.rolls = {"0": Fraction(1, 8), "1": Fraction(3, 8), "3": Fraction(3, 8), "5": Fraction(1, 8)}

    def format_position(self, position):
        return "/".join(",".join(map(str, side)) or "-" for side in position[:2]) + " " + "wr"[position[2]]

    def get_winner(self, position):
        return 0 if position[0] == self.head else 1 if position[1] == self.head else None

    def list_hands(self):
        return [hand for count in range(self.pieces + 1) for hand in combinations(range(1, self.holes + 1), count)]

    def make_random_position(self, rng):
        while True:
            white, red = (rng.sample(range(1, self.holes + 1), rng.randint(0, self.pieces)) for _ in "wr")
            if not tuple(sorted(white)) == tuple(sorted(red)) == self.head:
                return tuple(sorted(white)), tuple(sorted(red)), rng.randrange(2)

    def list_positions(self):
        positions = product(self.list_hands(), self.list_hands(), (0, 1))
        return [position for position in positions if position[:2] != (self.head, self.head)]

    def list_move_results(self, mover, opponent, roll):
        score = int(roll)
        hands = [
            {*mover, hole + score} - {hole}
            for hole in mover
            if hole + score <= self.holes and hole + score not in mover
        ]
        if score == 5 and len(mover) < self.pieces and 1 not in mover:
            hands.append({*mover, 1})
        if not hands or not self.must_move:
            hands.append(mover)
        return {(tuple(sorted(hand)), opponent) for hand in hands}

    def solve_solitaire(self):
        """Return each hand's least expected number of turns, including the current one."""
        turns = dict.fromkeys(self.list_hands(), 0.0)
        results = {(hand, roll): self.list_move_results(hand, (), roll) for hand in turns for roll in self.rolls}
        while True:
            previous_turns = dict(turns)
            for hand in sorted(turns.keys() - {self.head}, key=sum, reverse=True):
                turns[hand] = sum(
                    float(probability) * min(self.get_move_cost(turns, child, roll) for child, _ in results[hand, roll])
                    for roll, probability in self.rolls.items()
                )
            if all(abs(turns[hand] - previous_turns[hand]) < 1e-13 for hand in turns):
                return turns

    def get_move_cost(self, turns, hand, roll):
        """Return the expected turns, including the current one, after `roll` has been played to reach `hand`."""
        return 1 if hand == self.head else turns[hand] + (roll != "5")


NAIVE_RACES = {"ad-elta-stelpur": NaiveAdEltaStelpur, "ahnu-and-dhivu": NaiveAhnuAndDhivu}
