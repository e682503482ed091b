"""The twelve dialogue acts of Ivanovic (2008)."""

from collections.abc import Sequence

OPENING = "CONVENTIONAL_OPENING"
CLOSING = "CONVENTIONAL_CLOSING"
THANKS = "THANKS"
DOWNPLAYER = "DOWNPLAYER"
EXPRESSIVE = "EXPRESSIVE"
ACK = "RESPONSE_ACK"
YES = "YES_ANSWER"
NO = "NO_ANSWER"
YESNO_QUESTION = "YESNO_QUESTION"
OPEN_QUESTION = "OPEN_QUESTION"
REQUEST = "REQUEST"
STATEMENT = "STATEMENT"

ASKING = (YESNO_QUESTION, OPEN_QUESTION, REQUEST)
ANSWERING = (YES, NO, STATEMENT)
COURTESIES = (CLOSING, THANKS, DOWNPLAYER, OPENING, EXPRESSIVE, ACK)
GREETINGS = (OPENING, THANKS, CLOSING)  # By themselves these answer nothing.
ACTS = (*ASKING, *ANSWERING, *COURTESIES)

RANKS = {act: -rank for rank, tier in enumerate((ASKING, (YES, NO), *zip((STATEMENT, *COURTESIES)))) for act in tier}


def outranks(later: str, earlier: str) -> bool:
    """Whether `later` is the main act of a message that holds both: the one that matters more to whoever replies."""
    return RANKS[later] > RANKS[earlier] or later in ASKING


class ActCodes(dict[str, int]):
    """Numbers a model's acts in their order, and after them any others as they are met."""

    def __init__(self, acts: Sequence[str]) -> None:
        super().__init__({act: code for code, act in enumerate(acts)})
        self.names = list(acts)

    def __missing__(self, act: str) -> int:
        code = self[act] = len(self.names)
        self.names.append(act)
        return code
