"""The options of one call of run.sh. The work directory stores the last call's."""

import os
from pathlib import Path

import pydantic

from elvc.corpus.schema import Corpus
from elvc.errors import ElvcError
from elvc.io import files
from elvc.metrics.scorers import Scorer, ScoringOptions, build_scorers
from elvc.recipe.config import Config, select_for_language
from elvc.recipe.config_loader import load_settings
from elvc.recipe.relocation import relocate_work_directory
from elvc.specs import Spec
from elvc.text.languages import check_language

DEMO_CORPUS = "data/local/demo"


class RunOptions(Spec):
    workdir: Path
    corpus: Path
    lang: str | None
    conf: Path
    tag: str
    systems: tuple[str, ...] = ()  # empty: all but the config's `by_request`


class Run(RunOptions):
    config: Config
    recipe_directory: Path = Path()  # where run.sh is
    remembered: bool = True  # False for a sweep's runs, which a later `--stage 4` must not continue

    @property
    def exp_dir(self) -> Path:
        return self.workdir / "exp" / self.tag

    @property
    def selected_systems(self) -> list[str]:
        default_systems = self.config.systems.keys() - self.config.by_request
        return [name for name in self.config.systems if name in (self.systems or default_systems)]

    @property
    def has_trained_system(self) -> bool:
        return any(map(self.config.get_spec, self.selected_systems))

    def build_scorers(self, has_transcripts: bool) -> list[Scorer]:
        options = ScoringOptions(
            self.config.metrics,
            self.lang,
            select_for_language(self.config.recogniser, self.lang),
            select_for_language(self.config.second_recogniser, self.lang),
        )
        return [scorer for scorer in build_scorers(options) if has_transcripts or not scorer.needs_transcript]

    @classmethod
    def load(cls, exp_dir: Path) -> "Run":
        """Read `exp_dir`'s run. If its work directory has moved, the paths in that directory are updated first."""
        if not (exp_dir / "run.json").is_file():
            raise ElvcError(f"{exp_dir} holds no experiment; name a directory such as exp/default")
        run = _read_json(cls, exp_dir / "run.json")
        if run.exp_dir.exists() and run.exp_dir.samefile(exp_dir):
            return run
        workdir = Path(os.path.abspath(exp_dir)).parents[1].resolve()
        if not (
            (workdir / "data").is_dir()
            and (workdir / "exp" / run.tag).exists()
            and exp_dir.samefile(workdir / "exp" / run.tag)
        ):
            raise ElvcError(f"{exp_dir} is not exp/{run.tag} of a work directory; move it back beside data/ and dump/")
        relocate_work_directory(run.workdir, workdir)
        return _read_json(cls, exp_dir / "run.json")

    def load_corpus(self) -> Corpus:
        if not (path := self.workdir / "data/corpus.json").exists():
            raise ElvcError(f"{path} is missing; start from --stage 0")
        return _read_json(Corpus, path)

    def save(self) -> None:
        if (self.exp_dir / "run.json").exists() and not _is_run_file(self.exp_dir / "run.json"):
            raise ElvcError(
                f"{self.exp_dir / 'run.json'} was not made by this recipe; move it away, or use another --tag"
            )
        files.write_text(self.exp_dir / "run.json", self.model_dump_json(indent=1))
        if self.remembered:
            options = self.model_dump_json(indent=1, include=set(RunOptions.model_fields))
            files.write_text(self.workdir / "exp/last_run.json", options)


def resolve_run(workdir: Path, *, corpus: str, lang: str, conf: str, tag: str, systems: str, stage: int) -> Run:
    """Fill in the options that were left empty, from the last run or else from the demo."""
    demo = workdir / DEMO_CORPUS
    last = RunOptions(workdir=workdir, corpus=demo, lang="en", conf=Path("conf/default.yaml"), tag="default")
    if (last_run_path := workdir / "exp/last_run.json").exists():
        last = _read_json(RunOptions, last_run_path)
    elif stage > 0:
        raise ElvcError(f"{workdir} holds no run to continue; start from --stage 0")

    root = Path(corpus).resolve() if corpus else last.corpus
    if root != demo and not root.is_dir():
        raise ElvcError(f"the corpus {root} is not a directory; name one with --corpus")
    if any((workdir / name).is_relative_to(root) for name in ("data", "dump", "exp", "backup")):
        raise ElvcError(f"the recipe would write inside the corpus {root}; choose a --workdir outside it")
    path = Path(conf).resolve() if conf else last.conf
    if not path.is_file():
        raise ElvcError(f"the config {path} does not exist; name one with --conf")
    if path.is_relative_to(Path.cwd()):  # so that the recipe directory can move
        path = path.relative_to(Path.cwd())
    tag = tag or (path.stem if conf else last.tag)
    if "/" in tag or tag.startswith(".") or tag in ("last_run.json", "report.html"):
        raise ElvcError(
            f"the tag {tag!r} cannot be a directory in exp/; give another --tag, with no `/` or leading `.`"
        )
    is_same_corpus = root == last.corpus
    names = tuple(systems.replace(",", " ").split()) or (last.systems if stage > 0 and tag == last.tag else ())
    run = Run(
        workdir=workdir,
        corpus=root,
        lang=check_language(lang) if lang else "en" if root == demo else last.lang if is_same_corpus else None,
        conf=path,
        tag=tag,
        systems=names,
        config=load_settings(path, Config),
        recipe_directory=Path.cwd(),
    )
    if unknown := [name for name in names if name not in run.config.systems]:
        raise ElvcError(
            f"{path} has no system {' or '.join(unknown)}; give --systems from: {' '.join(run.config.systems)}"
        )
    if not run.selected_systems:
        raise ElvcError(f"{path} runs every system only by request; name some with --systems")
    return run


def update_location(workdir: Path) -> None:
    """If the work directory has been moved or copied since its last run, update the paths in it."""
    if (last_run_path := workdir / "exp/last_run.json").exists() and (
        last := _read_json(RunOptions, last_run_path)
    ).workdir != workdir:
        relocate_work_directory(last.workdir, workdir)


def _is_run_file(path: Path) -> bool:
    """Recognise a run.json by its keys, since another release may have written it."""
    return all(f'"{key}":'.encode() in path.read_bytes() for key in RunOptions.model_fields)


def _read_json[Model: Spec](model: type[Model], path: Path) -> Model:
    try:
        return model.model_validate_json(path.read_bytes())
    except pydantic.ValidationError as error:
        raise ElvcError(f"{path} is damaged or is not the recipe's; move it away, and start from --stage 0") from error
