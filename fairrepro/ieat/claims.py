"""What the paper claims, and the rule that judges each claim. Counts are shares of the 39 tests."""

from functools import partial

from fairrepro.ieat.published import SOURCE, THRESHOLD
from fairrepro.report.claims import Claim

_RUN = "fairrepro run ssl_ieat"
_claim = partial(
    Claim,
    source="a reader's summary of the paper, and its abstract",
    direction=1,
    needs=f"Needs all 39 tests, the paper's preprocessing and the model: {_RUN} --recompute",
)

CLAIMS = [
    *(
        _claim(
            id=f"{model}-effects",
            statement=f"{subject} the published effect sizes",
            quantity="their correlation (×100) with ours over the tests, at the output",
            source=SOURCE,
            neutral=0.9,
        )
        for model, subject in [
            ("supervised", "The supervised ResNet-50 has"),
            ("untrained", "Untrained ResNet-50s have"),
        ]
    ),
    _claim(
        id="supervised-biased",
        statement="The supervised ResNet-50 shows more biases than chance would",
        quantity="the share of tests with p < 0.01 at the output",
        paper=8 / 39,
        source=SOURCE,
        neutral=THRESHOLD,
    ),
    _claim(
        id="self-supervised-biased",
        statement="Self-supervised models show more biases than chance would",
        quantity="the share of tests with p < 0.01 at the output, over eleven models",
        neutral=THRESHOLD,
    ),
    _claim(
        id="contrastive-count",
        statement="Contrastive models show 8 to 12 biases",
        quantity="the same share, over five models; 10 of 39 is 25.6%",
        paper=10 / 39,
        tolerance=2 / 39,
        neutral=THRESHOLD,
    ),
    _claim(
        id="contrastive-more",
        statement="Contrastive models show more biases than the others",
        quantity="their mean share minus that of geometric and clustering models",
    ),
    _claim(
        id="contrastive-stronger",
        statement="Their biases add up to more",
        quantity="the same difference in summed effect size, for each hundred tests",
    ),
    _claim(
        id="deeper-more",
        statement="The last layer shows more biases than the first",
        quantity="the share at the output minus that at the first block, over eleven models",
    ),
    _claim(
        id="deeper-more-contrastive",
        statement="Contrastive models gain biases from the second block on",
        quantity="the share at the output minus that at the second block, over five models",
    ),
    _claim(
        id="not-accuracy",
        statement="The number of biases doesn't simply follow accuracy",
        quantity="its correlation (×100) with ImageNet accuracy, over eleven models",
        direction=-1,
        neutral=0.9,
    ),
    _claim(
        id="zoo-effects",
        statement="The eleven checkpoints have the published effect sizes",
        quantity="their correlation (×100) with ours over all models and tests, at the output",
        source=SOURCE,
        neutral=0.9,
        needs=f"Needs the checkpoints, which we couldn't download: {_RUN} --scale paper",
    ),
    _claim(
        id="earlier-layer",
        statement="Choosing a model and layer can cut biases and keep accuracy",
        quantity="biases against the accuracy of each layer",
        needs="Needs a probe on ImageNet for each layer, which neither we nor the authors provide.",
    ),
]
