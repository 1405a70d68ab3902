"""What counts as a secret: the rules that `vitto.formats.secrets` applies, in order."""

from vitto.formats.secret_patterns.credentials import IN_URLS, LABELLED
from vitto.formats.secret_patterns.keys import PREFIXED, PRIVATE_KEY
from vitto.formats.secret_patterns.personal import PERSONAL
from vitto.formats.secret_patterns.rule import CARD, EMAIL, PHONE, SECRET, Rule

__all__ = ["CARD", "EMAIL", "PHONE", "RULES", "SECRET", "Rule"]

RULES = (PRIVATE_KEY, *IN_URLS, *PREFIXED, *LABELLED, *PERSONAL)
