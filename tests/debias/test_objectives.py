from itertools import chain, islice

import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks.plain_lff import PngFiles, dense_copies, plain_steps
from fairrepro.debias import generalized_cross_entropy, objectives
from fairrepro.debias.difficulty import Difficulty
from fairrepro.debias.training import Training
from fairrepro.errors import InputError


def test_gce_on_worked_values():
    logits, target = torch.tensor([[2, 0.5, -1]], requires_grad=True), torch.tensor([0])
    loss, usual = (
        generalized_cross_entropy(logits, target),
        functional.cross_entropy(logits, target),
    )
    assert loss.tolist() == pytest.approx([0.222031], abs=1e-6)
    assert generalized_cross_entropy(logits.detach().numpy(), np.array([0])).item() == loss.item()
    [gradient], [usual_gradient] = (
        torch.autograd.grad(value.sum(), logits) for value in (loss, usual)
    )
    torch.testing.assert_close(gradient, 0.785597**0.7 * usual_gradient)


def test_the_biased_network_gets_the_gradient_of_the_authors_surrogate():
    logits = torch.tensor([[2, 0.5, -1]], requires_grad=True)
    losses = objectives.cross_entropy(logits, torch.tensor([0]))
    surrogate = 0.7 * (-losses.detach()).exp() ** 0.7 * losses
    assert surrogate.item() == pytest.approx(0.142664, abs=1e-6)
    ours = objectives.bias_loss(losses, None, 0.7)
    torch.testing.assert_close(
        *(torch.autograd.grad(v.sum(), logits, retain_graph=True) for v in (ours, surrogate))
    )


def test_weights_on_worked_values():
    difficulty = Difficulty(np.array([0, 0, 1]), "cpu")
    difficulty.update(torch.tensor([0, 1, 2]), torch.tensor([1.0, 4, 0]), torch.tensor([2.0, 2, 0]))
    # Image 0's averages become 0.7 + 0.6 = 1.3 and 1.4 + 0.3 = 1.7, over class maxima of 4 and 2.
    weight = difficulty.update(torch.tensor([0]), torch.tensor([2.0]), torch.tensor([1.0]))
    assert weight.item() == pytest.approx(0.325 / (0.325 + 0.85))
    # Class 1's losses are all zero, which must not divide by zero.
    assert difficulty.weights().tolist() == pytest.approx([weight.item(), 0.5, 0])


@pytest.mark.parametrize("with_ensemble", [False, True])
def test_lff_gives_the_plain_loops_losses(feed, tmp_path, with_ensemble):
    amplified = (
        torch.tensor(feed.split.bias == feed.split.target).float() if with_ensemble else None
    )
    run = Training(feed, "pair", 0)
    # More than one epoch, so that the moving averages come into play.
    batches = [index.tolist() for index, _ in islice(feed.shuffled(0), 14)]
    files = PngFiles(feed.split, tmp_path, chain(*batches))
    expected = list(plain_steps(files, batches, dense_copies(run.networks), amplified))
    np.testing.assert_allclose(list(run.steps(objectives.lff, 14, amplified)), expected, atol=1e-4)


@pytest.mark.parametrize("with_ensemble", [False, True])
@pytest.mark.parametrize("step", [0, 5])
def test_disent_follows_its_equations(feed, step, with_ensemble):
    run = Training(feed, "disentangled", 0)
    networks, (index, pixels) = run.networks, next(feed.shuffled(0))
    target, members = feed.target[index], index % 3 > 0
    batch = objectives.Batch(
        step, pixels, target, index, members.float() if with_ensemble else None
    )
    ours = objectives.disent(networks, batch, run.context)

    swap = torch.randperm(len(index), generator=torch.Generator().manual_seed(0))
    dense = torch.tensor(feed.split.pixels[index]).float()
    intrinsic, bias = networks.encoder(dense), networks.biased_encoder(dense)
    weights, expected = run.context.difficulty.weights()[index], 0
    for order in [torch.arange(len(index)), swap][: 1 + (step > feed.recipe.phase)]:
        wanted = networks.head(torch.cat([intrinsic, bias[order].detach()], dim=1))
        biased = networks.biased_head(torch.cat([intrinsic.detach(), bias[order]], dim=1))
        if with_ensemble:
            amplifying = functional.cross_entropy(
                biased[members[order]], target[order][members[order]]
            )
        else:
            amplifying = (1 - biased.softmax(dim=1)[range(len(index)), target[order]] ** 0.7).mean()
        expected += (
            weights * functional.cross_entropy(wanted, target, reduction="none")
        ).mean() + 10 * amplifying
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(loss, list(networks.parameters())) for loss in (ours, expected))
    )


@pytest.mark.parametrize(
    ("objective", "layout"), [(objectives.lff, "pair"), (objectives.disent, "disentangled")]
)
def test_a_batch_with_no_amplified_image_is_harmless(feed, objective, layout):
    run = Training(feed, layout, 0)
    before = run.networks.biased_head.weight.clone()
    assert torch.stack(list(run.steps(objective, 5, torch.zeros(len(feed.split))))).isfinite().all()
    assert torch.equal(run.networks.biased_head.weight, before)


def test_reweighting_draws_every_group_equally_often(feed):
    drawn = torch.cat([index for index, _ in islice(feed.shuffled(0, balanced=True), 300)]).numpy()
    groups = 10 * feed.split.target + feed.split.bias
    totals = np.bincount(groups[drawn])[np.unique(groups)]
    np.testing.assert_allclose(totals, totals.mean(), rtol=0.2)


def test_gce_reads_a_list_of_scalar_tensors():
    losses = generalized_cross_entropy(torch.tensor([[0.8, 0.2]] * 2).log(), [*torch.arange(2)], 1)
    assert losses.tolist() == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize(
    ("target", "message"),
    [([0.2, 0.9], "scores"), ([0, 2], "from 0 to 1"), (["a", "b"], "names"), ([0], "shapes")],
)
def test_gce_names_a_bad_target(target, message):
    with pytest.raises(InputError, match=message):
        generalized_cross_entropy(torch.zeros(2, 2), target)
