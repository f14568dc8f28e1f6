"""Networks that explain a painting's emotion, and the scoring of what they say."""

from typing import Literal

Kind = Literal["nearest neighbour", "blind", "SAT", "SAT grounded", "M2", "M2 grounded"]
