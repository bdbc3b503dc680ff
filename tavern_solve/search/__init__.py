"""Analysis, proof search and the engine protocol."""
