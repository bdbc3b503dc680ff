"""The mill games: Merrils and Nine Men's Morris."""
