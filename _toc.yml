format: jb-book
root: book/intro
parts:
  - caption: The papers
    chapters:
      - file: notebooks/clip_fairface
        title: CLIP on FairFace
      - file: notebooks/bias_ensemble
        title: BiasEnsemble
  - caption: Manual
    chapters:
      - file: book/running
      - file: book/own-data
      - file: book/protocol
      - file: book/data
      - file: book/speed
      - file: book/developing
