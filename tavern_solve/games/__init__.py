"""The games. Each package holds all that is particular to one game, and this module registers them."""

from tavern_solve.core.registry import register_command, register_game

register_game("merrils", "tavern_solve.games.mills.game:Merrils")
register_game("nine-mens-morris", "tavern_solve.games.mills.game:NineMensMorris")
register_game("halatafl", "tavern_solve.games.halatafl.game:Halatafl")
register_game("malnirala", "tavern_solve.games.malnirala.game:Malnirala")
register_game("hazard", "tavern_solve.games.hazard.game:Hazard")
register_game("feathers", "tavern_solve.games.feathers.game:Feathers")
register_game("ad-elta-stelpur", "tavern_solve.games.ad_elta_stelpur.game:AdEltaStelpur")
register_game("ahnu-and-dhivu", "tavern_solve.games.ahnu_and_dhivu.game:AhnuAndDhivu")

register_command(
    "proof", "tavern_solve.games.halatafl.commands:proof", "Prove that the geese win Halatafl, or check such a proof."
)
register_command(
    "alone",
    "tavern_solve.games.ahnu_and_dhivu.commands:alone",
    "Solve Ahnu and Dhivu as a solitaire, for the fewest turns.",
)
