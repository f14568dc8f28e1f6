"""Beam search over a whole batch of paintings at once."""

import torch
from torch import Tensor

from fairrepro.artemis.speakers.base import MAX_WORDS, Speaker
from fairrepro.artemis.words import END, PAD, START, UNKNOWN


@torch.no_grad()
def beam_search(
    speaker: Speaker, grid: Tensor, emotion: Tensor, beam: int, max_words: int = MAX_WORDS
) -> Tensor:
    """The likeliest words for each painting, with no unknown word and no pair of words twice."""
    count, device = len(grid), grid.device
    context, state = (
        tuple(part.repeat_interleave(beam, dim=0) for part in parts)
        for parts in speaker.start(grid, emotion)
    )
    words = torch.full((count * beam, 1), START, device=device)
    # The beams start alike, so only the first may be extended.
    totals = torch.full((count, beam), -torch.inf, device=device)
    totals[:, 0] = 0
    for _ in range(max_words):
        hidden, state = speaker.step(words[:, -1], context, state)
        scores = _allowed((speaker.output(hidden) / speaker.temperature).log_softmax(dim=1), words)
        totals, chosen = (totals.view(-1, 1) + scores).view(count, -1).topk(beam)
        first_beams = beam * torch.arange(count, device=device)[:, None]
        parents = (first_beams + chosen // scores.shape[1]).flatten()
        words = torch.cat([words[parents], chosen.view(-1, 1) % scores.shape[1]], dim=1)
        state = tuple(part[parents] for part in state)
        # Scores only fall, so a finished leader can't be overtaken.
        if _finished(words[::beam]).all():
            break
    return words[::beam, 1:]


def _finished(words: Tensor) -> Tensor:
    return (words[:, -1] == END) | (words[:, -1] == PAD)


def _allowed(scores: Tensor, words: Tensor) -> Tensor:
    """Rule out what may not come next. A finished caption is padded at no cost."""
    followed_before = words[:, 1:].masked_fill(words[:, :-1] != words[:, -1:], PAD)
    scores.scatter_(1, followed_before, -torch.inf)
    scores[:, [PAD, START, UNKNOWN, END][: 4 if words.shape[1] == 1 else 3]] = -torch.inf
    finished = _finished(words)
    scores.masked_fill_(finished[:, None], -torch.inf)
    scores[:, PAD].masked_fill_(finished, 0)
    return scores
