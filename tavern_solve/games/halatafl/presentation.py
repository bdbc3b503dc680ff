"""How pages and reports show Halatafl."""

from markupsafe import Markup

from tavern_solve.reports.presentation import Presentation


class HalataflPresentation(Presentation):
    move_notation = Markup(
        "A step is written <b>e4-e5</b>. A jump is <b>e5xe3</b>, with the point where the fox lands."
    )
    score_unit = "geese"
    thumbnail_plies = 9
