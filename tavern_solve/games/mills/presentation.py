"""How pages and reports show the mill games."""

from markupsafe import Markup

from tavern_solve.reports.presentation import Presentation


class MillsPresentation(Presentation):
    move_notation = Markup(
        "<b>d2</b> places a piece, <b>d2-d3</b> moves one, and <b>xa1</b> after either takes the piece on a1."
    )
