"""Prompts that are twins, or are not, beyond doubt."""

WORDS = """
    anchor apricot asphalt attic avalanche bagpipe ballot bamboo banjo barley basalt beacon beaver bicycle biscuit
    blizzard bonnet bridge bronze buffalo cabbage cactus camel candle canoe canyon carpet castle cathedral cello
    chimney cinnamon circus cobalt comet compass copper coral cricket crystal curtain dentist desert diesel dolphin
    dragon eclipse elbow emerald engine falcon fender ferry fossil fountain galaxy garlic geyser giraffe glacier
    goblin granite guitar hammer harbor harvest helmet hockey honey hornet iceberg invoice island ivory jaguar
    jury kayak kettle kidney ladder lagoon lantern laundry lawyer lemon library lizard lobster magnet mammoth maple
    marathon meadow mirror monsoon mortgage mosque muffin museum mustard napkin needle nickel noodle nurse oasis
    octopus olive opera orchid ostrich oyster paddle palace parrot passport peanut pebble pelican pencil pepper
    piano pigeon pillow pirate plumber poem pollen pretzel prison pumpkin pyramid quartz rabbit radar railway
    razor robot rocket saddle salmon sandal satellite senate shovel silk soccer spider sponge stadium statue
    submarine sulfur tailor tariff temple tennis thunder tiger tomato tornado tractor trumpet tulip tunnel turtle
    umbrella vaccine valley velvet vinegar violin volcano waffle wallet walnut walrus wedding whistle wizard yogurt
""".split()  # noqa: SIM905

_RESPELLINGS = (str.upper, str.title, str.capitalize, lambda text: text.replace(" ", "  "), lambda text: text + ".")


def phrase(random, length=8):
    return " ".join(random.sample(WORDS, length))


def near_twin(random, prompt):
    """The same words in another letter case, spacing or punctuation."""
    return random.choice(_RESPELLINGS)(prompt)
