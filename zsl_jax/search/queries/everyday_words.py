"""Everyday English that tables put otherwise. An encoder, if there is one, finds the rest."""

# A word may stand for any other of its line.
SYNONYMS = [
    line.split()
    for line in (
        "bill beak",
        "breast chest",
        "belly stomach tummy abdomen underside",
        "crown cap head forehead",
        "leg foot feet",
        "nape neck",
        "throat neck chin",
        "fur hair furry",
        "leaf leaves foliage",
        "red scarlet crimson",
        "rufous rust chestnut",
        "buff beige tan cream",
        "purple violet",
        "yellow golden",
        "iridescent shiny glossy",
        "striped streaked barred banded",
        "spotted speckled dotted",
        "solid plain",
        "cone conical",
        "small little tiny",
        "large big huge",
        "long longer",
        "short shorter",
        "capital uppercase",
        "italic slanted",
    )
]
# What a sample may be called without saying anything of it.
COMMON_SUBJECTS = {"animal", "bird", "fish", "flower", "insect", "letter", "plant"}
NOUNS = {
    *COMMON_SUBJECTS,
    *("creature", "image", "kind", "object", "one", "photo", "picture", "sample", "something"),
    *("species", "specimen", "thing"),
}
PREPOSITIONS = {
    *("above", "against", "among", "at", "behind", "below", "by", "during", "from", "in"),
    *("inside", "near", "on", "over", "through", "to", "under"),
}
SOFT = {
    *PREPOSITIONS,
    *("a", "all", "any", "colored", "coloured", "either", "find", "had", "having", "it", "its"),
    *("like", "look", "looking", "looks", "mainly", "me", "mostly", "show", "showing", "some"),
    *("that", "their", "want", "which", "who", "whose"),
}
# Of several columns that have a value, "red" alone means the one named so.
GENERAL = {"body", "general", "main", "overall", "primary", "size", "length"}

# Patterns for words that negate. Those of exclusion hold over "and".
EXCLUSION = (
    r"without|except|exclud(?:e|ing)|lacks?|lacking|sans|missing|minus|avoid|instead\s+of|"
    r"(?:anything|everything|any|all)\s+but|(?:rather|other)\s+than|(?:apart|aside)\s+from"
)
NEGATION = (
    rf"{EXCLUSION}|not?|non|none|never|neither|nor|absent|false|cannot|"
    r"(?<=\w[- ])free(?!\s+\w)|[a-z]+n['’]t|(?:do|does|did|is|are|has|have|ca|wo)nt"
)
# What the grammar cannot honour.
LOGIC = r"xor|nand|unless|if|implies|both(?= *(?:[,;.)]|$))|(?:exactly|only) one|two of"
