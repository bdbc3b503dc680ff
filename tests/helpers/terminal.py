"""A scripted user for play in the terminal."""


class ScriptedUser:
    """Supplies `lines` as input, and then EOF. An exception is raised, and a callable is called for its line."""

    def __init__(self, *lines):
        self.lines = iter(lines)
        self.output = []
        self.callbacks = {"ask": self.read_line, "say": self.output.append}

    def read_line(self, prompt):
        line = next(self.lines, EOFError())
        if isinstance(line, BaseException):
            raise line
        return line() if callable(line) else line

    @property
    def text(self):
        return " ".join(" ".join(self.output).split())
