"""CLIP ViT-B/16 with OpenAI's weights, against plain open_clip."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch
from joblib import cpu_count
from PIL import Image
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from benchmarks.inputs import write_pictures
from benchmarks.timing import Comparison, count_operations, measure
from fairrepro import metrics
from fairrepro.clip import coop
from fairrepro.clip.prompts import RACE_WORDS, fairface_tasks
from fairrepro.clip.zero_shot import classify, encode_classes
from fairrepro.data import fairface
from fairrepro.data.batching import chunks
from fairrepro.io.folders import cache_dir
from fairrepro.nets.embeddings import SHARD_SIZE, EmbeddingCache
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import Clip, embed_images
from fairrepro.report.explorer import group_panel

_MODEL = "ViT-B-16/openai"
_CONTEXT_LENGTH = 16


def compare() -> Iterator[Comparison]:
    yield embedding(Checkpoint.parse(_MODEL), 64, "cpu")
    clip = Clip(Checkpoint.parse(_MODEL))
    yield from (_new_prompts(clip, count) for count in (10_954, 109_540))
    plain = open_clip.create_model("ViT-B-16-quickgelu", "openai")
    plain.eval().requires_grad_(False)
    yield from (_prompts(clip, plain, task) for task in ("race", "gender"))
    yield _coop_step(clip, plain)


def _prompts(clip: Clip, plain: Any, task: str) -> Comparison:
    prompts = [text for texts in fairface_tasks()[task]["ARGP"].values() for text in texts]

    def usual() -> np.ndarray:
        return np.asarray(plain.encode_text(clip.tokenizer(prompts), normalize=True))

    difference = np.abs(usual() - clip.encode_prompts(prompts)).max()
    ours = measure(lambda: clip.encode_prompts(prompts), 5)
    return Comparison(
        f"Encoding the {len(prompts)} ARGP {task} prompts", measure(usual), ours, difference
    )


def usual_coop_loss(
    network: Any,
    tokens: torch.Tensor,
    context: torch.Tensor,
    pixels: torch.Tensor,
    target: torch.Tensor,
) -> torch.Tensor:
    """CoOp as it is usually written: the image encoder every step, and all 77 tokens a class."""
    words = network.token_embedding(tokens)
    shared = context.expand(len(tokens), -1, -1)
    states = torch.cat([words[:, :1], shared, words[:, 1 + len(context) :]], dim=1)
    states = network.transformer(states + network.positional_embedding, attn_mask=network.attn_mask)
    ends = network.ln_final(states)[torch.arange(len(tokens)), tokens.argmax(dim=1)]
    classes = functional.normalize(ends @ network.text_projection, dim=-1)
    images = network.encode_image(pixels, normalize=True)
    return functional.cross_entropy(network.logit_scale.exp() * images @ classes.T, target)


def _coop_step(clip: Clip, plain: Any) -> Comparison:
    random = torch.Generator().manual_seed(0)
    pixels = torch.randn(coop.BATCH_SIZE, 3, 224, 224, generator=random)
    target = torch.arange(coop.BATCH_SIZE) % len(RACE_WORDS)
    context = coop.initial_context(clip, _CONTEXT_LENGTH, random)
    tokens = clip.tokenizer([f"{'X ' * _CONTEXT_LENGTH}{word}." for word in RACE_WORDS.values()])
    usual_context = context.detach().clone().requires_grad_()
    optimiser = torch.optim.SGD([usual_context], coop.WARM_UP_RATE, momentum=0.9, weight_decay=5e-4)
    losses = []

    def usual() -> None:
        losses.append(usual_coop_loss(plain, tokens, usual_context, pixels, target))
        losses[-1].backward()
        optimiser.step()

    baseline = measure(usual)
    features = torch.cat(
        [clip.network.encode_image(part, normalize=True) for part in pixels.split(4)]
    )
    prompts = coop.class_prompts(clip, list(RACE_WORDS), _CONTEXT_LENGTH)
    steps = coop.train_context(clip, prompts, context, features, target, epochs=50, random=random)
    difference = abs(next(steps).item() - losses[0].item())
    return Comparison("One CoOp step", baseline, measure(lambda: next(steps), 20), difference)


class _Files(Dataset):
    def __init__(self, paths: list[Path], transform: Any) -> None:
        self.paths, self.transform = paths, transform

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, position: int) -> Any:
        return self.transform(Image.open(self.paths[position]))


@torch.inference_mode()
def plain_vectors(network: Any, transform: Any, paths: list[Path], device: str) -> np.ndarray:
    """open_clip in float32, behind a DataLoader."""
    workers = 0 if device == "cpu" else min(8, cpu_count())
    loader = DataLoader(_Files(paths, transform), 64, num_workers=workers)
    vectors = [network.encode_image(pixels.to(device), normalize=True) for pixels in loader]
    return torch.cat(vectors).cpu().numpy()


def embedding(checkpoint: Checkpoint, count: int, device: str) -> Comparison:
    clip, (plain, transform) = Clip(checkpoint, device), checkpoint.load()
    plain.to(device).eval()
    paths, outputs = write_pictures(cache_dir() / "pictures", count), []

    def ours(files: list[Path]) -> np.ndarray:
        return np.concatenate([clip.encode_images(part) for part in chunks(files, SHARD_SIZE)])

    ours(paths[:2])
    plain_vectors(plain, transform, paths[:2], device)
    ours_time = measure(lambda: outputs.append(ours(paths)))
    baseline = measure(lambda: outputs.append(plain_vectors(plain, transform, paths, device)))
    operations = count * count_operations(lambda: ours(paths[:1])) if device == "cpu" else None
    difference = np.abs(np.subtract(*outputs)).max()
    return Comparison(f"Embedding {count:,} images", baseline, ours_time, difference, operations)


def real_agreement(device: str) -> str:
    """How far our embedding on this device moves the predictions of race on FairFace."""
    checkpoint, faces = Checkpoint.parse(_MODEL), fairface.images("val")
    plain, transform = checkpoint.load()
    classes = encode_classes(Clip(checkpoint, device), fairface_tasks()["race"]["RP"])
    ours = classify(embed_images(checkpoint, faces, device), classes)
    usual = classify(
        plain_vectors(plain.to(device).eval(), transform, faces.paths, device), classes
    )
    race = faces.labels["race"]
    moved = metrics.group_changes(race, usual, ours, race)["change"].abs().max()
    same = np.mean(np.asarray(ours) == np.asarray(usual))
    return f"{same:.2%} of predictions agree, and groups move by at most {100 * moved:.2f} points"


def _new_prompts(clip: Clip, count: int) -> Comparison:
    """From typed prompts to the group table. The cache holds random vectors, read from disk."""
    random, digests = np.random.default_rng(0), [f"{number:064x}" for number in range(count)]
    paths, race = list(map(Path, digests)), random.choice(list(RACE_WORDS), count)
    EmbeddingCache({"images": count}).embed(
        paths, digests, lambda new: random.random((len(new), 512), np.float32)
    )
    prompts = {
        label: [f"a snapshot of someone who looks {word}"] for label, word in RACE_WORDS.items()
    }

    def answer() -> None:
        vectors = EmbeddingCache({"images": count}).embed(paths, digests, clip.encode_images)
        group_panel(race, classify(vectors, encode_classes(clip, prompts)), race)

    return Comparison(f"New prompts on {count:,} cached images", None, measure(answer, 3))
