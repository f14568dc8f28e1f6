"""Making CLIP's image tower cheaper without changing its output."""

from typing import Any

import torch
from open_clip.transformer import ResidualAttentionBlock, VisionTransformer
from torch import nn

# Past this many tokens a batch's activations fall out of a CPU's cache, and each image costs more.
_CPU_TOKENS_PER_BATCH = 800


class _ClassTokenBlock(nn.Module):
    """A last block that updates only the class token, as nothing reads the patches after it."""

    def __init__(self, block: ResidualAttentionBlock) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: torch.Tensor, attn_mask: None = None) -> torch.Tensor:
        block = self.block
        normed = block.ln_1(tokens)
        first = tokens[:, :1] + block.ls_1(block.attention(normed[:, :1], normed, normed))
        return first + block.ls_2(block.mlp(block.ln_2(first)))


def skip_unread_tokens(visual: Any) -> None:
    """Trim the last block of a ViT that pools its class token. Other towers stay as they are."""
    if type(visual) is VisionTransformer and visual.pool_type == "tok" and visual.attn_pool is None:
        blocks = visual.transformer.resblocks
        if type(blocks[-1]) is ResidualAttentionBlock:
            blocks[-1] = _ClassTokenBlock(blocks[-1])


def batch_size(visual: Any, device: str) -> int:
    """How many images to pass through this tower at once."""
    if device != "cpu":
        return 64
    tokens = len(visual.positional_embedding) if type(visual) is VisionTransformer else 200
    return max(1, _CPU_TOKENS_PER_BATCH // tokens)
