"""What the paper claims, and the rule that judges each claim."""

from functools import partial

from fairrepro.artemis import published
from fairrepro.report.claims import Claim

_RUN = "fairrepro run artemis"
_claim = partial(Claim, source="a reader's summary of the paper (second-hand)")
_on_labels = partial(_claim, needs=f"Needs both releases: {_RUN} --data DIR")
_on_images = partial(
    _claim, needs=f"Needs both releases and WikiArt: {_RUN} --scale paper --data DIR"
)
_on_speakers = partial(
    _claim,
    direction=1,
    needs=f"Needs both releases, WikiArt and a GPU: {_RUN} --scale paper --data DIR",
)

CLAIMS = [
    *(
        _on_labels(
            id=f"v1-{polarity}",
            statement=f"{share:.0%} of ArtEmis v1's labels are {polarity}",
            quantity="their share",
            paper=share,
            tolerance=0.01,
        )
        for polarity, share in zip(("positive", "negative"), published.BALANCE["v1"], strict=True)
    ),
    _on_labels(
        id="combined-polar",
        statement="The half-and-half Combined set is 47% positive and 45% negative",
        quantity="the two shares together, which must be 92 to within rounding",
        paper=sum(published.BALANCE["Combined"]),
        tolerance=0.01,
    ),
    _on_labels(
        id="fine-more-even",
        statement="Combined spreads more evenly over 28 finer emotions",
        quantity="the entropy of their mean probabilities (0 to 100), in Combined minus v1",
        direction=1,
    ),
    _on_labels(
        id="less-correlated",
        statement="Those emotions are less correlated in Combined",
        quantity="their mean absolute correlation (×100), in Combined minus v1, over the pairs",
        direction=-1,
    ),
    _claim(
        id="biased-paintings",
        statement=f"{published.BIASED_PAINTINGS:,} paintings have one-sided labels",
        quantity="the share of paintings whose score is beyond 0.3",
        paper=published.BIASED_PAINTINGS / published.V1_PAINTINGS,
        tolerance=0.005,
        needs=f"Needs the open label counts, which we couldn't download: {_RUN} --scale quick",
    ),
    _on_labels(
        id="union-balanced",
        statement="Contrastive collection brings positive and negative labels almost level",
        quantity="the positive share minus the negative, in all of both releases",
        paper=0.47 - 0.45,
        tolerance=0.02,
    ),
    _on_labels(
        id="more-specific",
        statement="Contrastive captions are more specific",
        quantity="their words' mean surprise relative to v1's, on paintings in both",
        direction=1,
    ),
    *(
        _on_images(
            id=f"entropy-{name.lower()}",
            statement=f"The labels of 20 neighbours have an entropy of {value} in {name}",
            quantity="its mean (×100), under our guess at the definition",
            paper=value,
            tolerance=0.02,
        )
        for name, value in published.ENTROPY.items()
    ),
    _on_images(
        id="entropy-rises",
        statement="Similar paintings get more varied labels",
        quantity="that entropy (×100) in Combined minus v1",
        paper=published.ENTROPY["Combined"] - published.ENTROPY["v1"],
        direction=1,
    ),
    *(
        _on_speakers(
            id=f"{metric.lower()}-gain",
            statement=f"Training on Combined raises {metric} by {gain:.0%}",
            quantity="SAT's relative gain over training on v1, on Combined's test set",
            paper=gain,
            source="the abstract",
            tolerance=0.05,
        )
        for metric, gain in {"CIDEr": 0.20, "METEOR": 0.07}.items()
    ),
    _on_speakers(
        id="wider-lead",
        statement="SAT leads the nearest neighbour by more on Combined",
        quantity="its lead as a share of its ROUGE-L, on Combined minus on v1",
        paper=0.63 - 0.29,
    ),
    *(
        _on_speakers(
            id=f"c40-beats-{name.lower()}",
            statement=f"On C40, training on Combined beats training on {name}",
            quantity="SAT's relative gain in CIDEr",
        )
        for name in ("v1", "Contrastive")
    ),
    _on_speakers(
        id="every-emotion-gains",
        statement="Captions improve for every emotion",
        quantity="SAT's gain in CIDEr (×100) on C40, for the emotion that gains least",
    ),
    _on_speakers(
        id="rare-emotions-gain-most",
        statement="Rare emotions gain most",
        quantity="that gain for v1's four rarest emotions minus its four commonest",
    ),
]
