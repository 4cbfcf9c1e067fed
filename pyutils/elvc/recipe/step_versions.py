"""The version of each step. Raise one when that step's results change, so that its old artifacts are rebuilt."""

# By `Artifact.step`. A step that is not listed has version 1.
STEP_VERSIONS = {
    "prepare": 2,
    "lang": 2,
    "exemplar": 2,
    "adapted": 2,
    "gmm": 2,
    "vocode": 2,
    "acoustic": 2,
    "speechbertscore": 2,
    "mosa": 2,
    "heard": 2,
    "second_heard": 2,
    "collect": 2,
    "tables": 2,
}
