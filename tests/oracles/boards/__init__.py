"""Each game's rules in plain Python, written from the rules alone and sharing nothing with the product.

A module gives `VARIANTS`, a list of (game name, rules), and `Rules(game_name, **rules)`, which has:

    get_start_position()         the text of the start
    make_random_position(rng)    the text of any position, reachable or not
    list_successors(text)        {move: text}
    get_winner(text)             for a position with no moves: the winning side, or None for a draw
"""
