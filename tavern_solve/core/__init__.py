"""What all games share: the game classes, rule options, the registry, perft and playouts."""
