format: jb-book
root: book/intro
parts:
  - caption: The papers
    chapters:
      - file: notebooks/clip_fairface
        title: CLIP on FairFace
      - file: notebooks/bias_ensemble
        title: BiasEnsemble
      - file: notebooks/fscl
        title: Fair contrastive learning
      - file: notebooks/artemis
        title: ArtEmis v2
      - file: notebooks/ssl_ieat
        title: Self-supervised associations
  - caption: The tools
    chapters:
      - file: notebooks/audit
        title: Audit a model
      - file: notebooks/mitigate
        title: Mitigate a shortcut
      - file: notebooks/collect
        title: Collect labels
  - caption: The report
    chapters:
      - file: book/scoreboard
      - file: book/lessons
      - file: book/protocol
      - file: book/contributing
      - file: book/data
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/running
      - file: book/parameters
      - file: book/tools
      - file: book/own-data
      - file: book/collecting
      - file: book/api
      - file: book/speed
      - file: book/developing
