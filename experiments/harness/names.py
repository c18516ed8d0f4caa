"""The methods' names as papers print them, for LaTeX and for figures."""

import re

_PRINTED = {
    name.lower().replace("-", "_").replace("⁻", "_minus"): name
    for name in (
        *("ALE", "CADA-VAE", "CCA", "DAP", "ESZSL", "FDAT", "GFZSL", "LAD", "LatEm", "LIAD"),
        *("NoV", "SAE", "SCoRe", "SSE", "SynC", "SZSC", "SZSC⁻"),
        *("Auto", "Grounded", "Likelihood", "Profiles", "Prototypes", "Spreads"),
    )
}


def printed(label: str) -> str:
    """A label that starts with a method's name. That of a user's own method stays as it is.

    >>> printed("cada_vae (adapt)"), printed("my_ridge")
    ('CADA-VAE (adapt)', 'my_ridge')
    """
    return re.sub(r"^[^\s,]+", lambda name: _PRINTED.get(name[0], name[0]), label)
