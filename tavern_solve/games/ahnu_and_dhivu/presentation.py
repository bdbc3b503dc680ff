"""How pages and reports show Ahnu and Dhivu."""

from markupsafe import Markup

from tavern_solve.reports.presentation import Presentation


class AhnuAndDhivuPresentation(Presentation):
    move_notation = Markup("<b>3:1-4</b> means a score of 3, played from hole 1 to hole 4.")
    has_wide_board = True
    thumbnail_plies = 50
