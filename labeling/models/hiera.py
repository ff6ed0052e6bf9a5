"""SAM 2's image encoder, run on its transformers weights for an image of any size.

It returns what `Sam2Model.get_image_embeddings` does, but skips the attention maps and positional encodings that
that method computes and discards. Tensors are (batch, height, width, channels) throughout.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers.models.sam2.modeling_sam2 import window_partition, window_unpartition


def encode_images(model: Any, pixels: Tensor) -> list[Tensor]:
    """Return the decoder's three feature maps, at 1/4, 1/8 and 1/16 of the size of `pixels`, whose sides are multiples
    of 32.
    """
    backbone, laterals = model.vision_encoder.backbone, model.vision_encoder.neck.convs[::-1]
    x = backbone.patch_embed(pixels.permute(0, 3, 1, 2))
    x = x + backbone._get_pos_embed(x.shape[1:3])
    stages = []
    for index, block in enumerate(backbone.blocks):
        x = _apply_block(block, x)
        if index in backbone.stage_ends:
            stages.append(x)
    coarsest = _apply_pointwise_conv(stages[3], laterals[3]).repeat_interleave(2, dim=1).repeat_interleave(2, dim=2)
    return [
        _apply_pointwise_conv(stages[0], laterals[0], model.mask_decoder.conv_s0),
        _apply_pointwise_conv(stages[1], laterals[1], model.mask_decoder.conv_s1),
        _apply_pointwise_conv(stages[2], laterals[2]) + coarsest + model.no_memory_embedding,
    ]


def _apply_pointwise_conv(x: Tensor, first: Any, second: Any = None) -> Tensor:
    """Apply the 1×1 convolution `first` to `x`, fused with `second` if it is given."""
    weight, bias = first.weight.flatten(1), first.bias
    if second:
        weight, bias = second.weight.flatten(1) @ weight, F.linear(bias, second.weight.flatten(1), second.bias)
    return F.linear(x, weight, bias)


def _apply_block(block: Any, x: Tensor) -> Tensor:
    normed = block.layer_norm1(x)
    if block.dim != block.dim_out:
        x = _apply_max_pool(block.proj(normed))
    if block.window_size:
        windows, padded = window_partition(normed, block.window_size)
        stride = 2 if block.query_stride else 1
        padded = padded[0] // stride, padded[1] // stride
        x = x + window_unpartition(
            _apply_attention(block.attn, windows), block.window_size // stride, padded, x.shape[1:3]
        )
    else:
        x = x + _apply_attention(block.attn, normed)
    return x + block.mlp(block.layer_norm2(x))


def _apply_attention(attention: Any, x: Tensor) -> Tensor:
    query, key, value = attention.qkv(x).chunk(3, dim=-1)
    if attention.query_stride:
        query = _apply_max_pool(query)
    heads = (part.flatten(1, 2).unflatten(2, (attention.num_attention_heads, -1)) for part in (query, key, value))
    mixed = F.scaled_dot_product_attention(*(part.transpose(1, 2) for part in heads))
    return attention.proj(mixed.transpose(1, 2).reshape(query.shape))


def _apply_max_pool(x: Tensor) -> Tensor:
    rows = torch.maximum(x[:, ::2], x[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])
