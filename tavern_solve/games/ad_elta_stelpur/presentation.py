"""How pages and reports show Ad Elta Stelpur."""

from markupsafe import Markup

from tavern_solve.reports.presentation import Presentation


class AdEltaStelpurPresentation(Presentation):
    move_notation = Markup(
        "<b>61:6-12,12x13</b> means a throw of 6 and 1, played from point 6 to 12, and from 12 to take on 13."
    )
