"""The benchmarks' unseen classes, by name or by their number in the release's class list.

The proposed splits are those of Xian, Lampert, Schiele and Akata.
"""

from collections.abc import Mapping, Sequence

Splits = Mapping[str, Sequence[str | int]]  # The first is the default.

AWA: Splits = {"proposed": (7, 9, 23, 24, 30, 31, 34, 41, 47, 50)}
# The papers' unseen classes are Yahoo's.
APY: Splits = {"paper": range(21, 33), "proposed": (10, 13, 14, 15, 16, 17, 19, 20, 21, 23, 25, 29)}
# fmt: off
CUB: Splits = {"proposed": (
    4, 12, 23, 26, 28, 31, 33, 43, 45, 49, 52, 55, 70, 72, 77, 84, 87, 91, 94, 97, 98, 103, 104,
    111, 113, 119, 123, 124, 127, 130, 132, 136, 138, 139, 143, 148, 156, 157, 161, 163, 164,
    165, 168, 169, 173, 180, 188, 190, 191, 200,
)}
# The retrieval paper does not list its ten classes. These are the customary ten, unconfirmed.
SUN: Splits = {"paper": (
    "archive", "art_school", "chemical_plant", "flea_market_indoor", "inn_indoor",
    "lab_classroom", "lake_natural", "mineshaft", "outhouse_outdoor", "shoe_shop",
), "proposed": (
    "airlock", "alley", "archive", "arena_basketball", "artists_loft", "auditorium", "ballroom",
    "bank_vault", "batting_cage_outdoor", "bazaar_indoor", "bazaar_outdoor", "betting_shop",
    "bog", "bow_window_indoor", "brewery_indoor", "bus_depot_outdoor", "canal_natural",
    "car_interior_frontseat", "casino_outdoor", "cemetery", "chemistry_lab", "church_indoor",
    "corral", "cubicle_office", "dirt_track", "doorway_indoor", "elevator_interior",
    "excavation", "exhibition_hall", "field_cultivated", "firing_range_indoor", "fishpond",
    "galley", "geodesic_dome_indoor", "hangar_indoor", "hoodoo", "hotel_room", "ice_shelf",
    "jacuzzi_indoor", "japanese_garden", "landing_deck", "lawn", "monastery_outdoor",
    "mosque_indoor", "motel", "nightclub", "observatory_outdoor", "parking_lot", "piano_store",
    "playground", "promenade_deck", "pub_indoor", "racecourse", "rectory", "sandbox", "savanna",
    "ski_resort", "temple_south_asia", "theater_indoor_seats", "ticket_booth", "trading_floor",
    "train_station_platform", "tundra", "tunnel_road_outdoor", "vestry", "vineyard",
    "volleyball_court_outdoor", "watering_hole", "workshop", "wrestling_ring_indoor", "yard",
    "ziggurat",
)}
# fmt: on
