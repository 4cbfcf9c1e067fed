# Both papers' best systems and `best` on one split, with one scorer, on any CPU.
# With a GPU and hours of speech, include [paper_f0.yaml, paper_lle.yaml] instead.

include: default.yaml

by_request: [baseline, knn, cvmcc]

report:
  against: lle
