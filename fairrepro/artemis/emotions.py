"""ArtEmis's nine labels, in its own order."""

POSITIVE = ["amusement", "awe", "contentment", "excitement"]
NEGATIVE = ["anger", "disgust", "fear", "sadness"]
ELSE = "something else"
EMOTIONS = [*POSITIVE, *NEGATIVE, ELSE]
POLARITIES = {"positive": POSITIVE, "negative": NEGATIVE, ELSE: [ELSE]}
