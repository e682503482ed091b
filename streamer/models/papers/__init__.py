"""The two papers' own models, in plain NumPy and in the papers' terms. docs/papers.md describes them.

Links: Du, Poupart and Xu, on conversational dependencies in one-on-one chat.
Acts: Kim, Cavedon and Baldwin (2010), "Classifying Dialogue Acts in One-on-one Live Chats".
"""

from numpy import float64
from numpy.typing import NDArray

WINDOW = 5

Floats = NDArray[float64]
