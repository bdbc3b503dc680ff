"""The explorer's Set up page for Ad Elta Stelpur."""

from tavern_solve.explorer.draft import RaceDraft
from tavern_solve.games.ad_elta_stelpur.game import AdEltaStelpur


class AdEltaStelpurDraft(RaceDraft[AdEltaStelpur]):
    def format_position(self) -> str:
        return f"{self.format_points(self.list_points())} {self.turn}"
