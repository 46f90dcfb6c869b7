"""Read and validate a study file. `docs/reference.md` documents each key."""

import shutil
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, field_validator, model_validator

from ecet.errors import EcetError, suggest_name
from ecet.localization.catalog import Message
from ecet.study.configs import PLUGIN_NAME_PATTERN, Config, Judge, PromptTemplate
from ecet.study.grids import MAX_CONFIGS, expand_grid
from ecet.study.mix import normalize_mix
from ecet.study.prices import Price
from ecet.study.validation import ListItemError, StudyTable, describe_validation_error

MAX_STUDY_BYTES = 5_000_000
MAX_TRIALS = 100_000


class Sampling(StudyTable):
    trials: int | None = Field(default=None, ge=1, le=MAX_TRIALS)
    pilot: int | None = Field(default=None, ge=1, le=MAX_TRIALS)
    main: tuple[int, int] = (20, 50)
    race: bool = False
    concurrency: int = Field(default=8, ge=1, le=1024)
    budget_usd: float | None = Field(default=None, ge=0)
    max_calls: int | None = Field(default=None, ge=0)
    deadline_s: float = Field(default=1800.0, gt=0)
    max_retries: int = Field(default=6, ge=0, le=100)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _validate_schedule(self) -> Self:
        if self.trials is not None and self.pilot is not None:
            raise EcetError(Message("study.trials_with_pilot"))
        if self.race and self.pilot is not None:
            raise EcetError(Message("study.race_with_pilot"))
        if "main" in self.model_fields_set and self.pilot is None:
            raise EcetError(Message("study.main_without_pilot"))
        if not 0 <= self.main[0] <= self.main[1] <= MAX_TRIALS:
            raise EcetError(Message("study.invalid_main", value=self.main, limit=MAX_TRIALS))
        return self

    def count_main_trials(self, pilot_pass_rate: float) -> int:
        """Return the number of trials after the pilot. Cost per success needs more trials at a lower pass rate."""
        minimum, maximum = self.main
        return minimum if pilot_pass_rate >= 0.8 else (minimum + maximum) // 2 if pilot_pass_rate >= 0.5 else maximum


class TaskSource(StudyTable):
    """A `[[tasks]]` table: a task file or a public benchmark. With `file`, `benchmark` is only a label."""

    file: str | None = None
    benchmark: str | None = None
    count: int | None = Field(default=None, ge=1)
    kind: str | None = None
    grader: str | None = None
    template: PromptTemplate | None = None
    threshold: float | None = Field(default=None, gt=0, le=1)
    encoding: str = "utf-8"

    @model_validator(mode="after")
    def _validate_source(self) -> Self:
        if not self.file and not self.benchmark:
            raise EcetError(Message("study.no_task_source"))
        if self.kind and not self.file:
            raise EcetError(Message("study.kind_without_file"))
        if self.grader is not None and not PLUGIN_NAME_PATTERN.fullmatch(self.grader):
            raise EcetError(Message("study.invalid_grader_name"))
        return self


class LogSource(StudyTable):
    """A `[[logs]]` table: attempts recorded by another tool. `columns` maps attempts columns to the file's headers."""

    file: str
    columns: dict[str, str] = Field(default_factory=dict)
    config: str | None = None
    benchmark: str | None = None
    kind: str | None = None
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    threshold: float | None = None
    scorer: str | None = None

    @field_validator("columns")
    @classmethod
    def _normalize_columns(cls, columns: dict[str, str]) -> dict[str, str]:
        return {column.strip().lower(): header for column, header in columns.items()}


class Decision(StudyTable):
    max_p95_s: float | None = Field(default=None, gt=0)
    margin: float | None = Field(default=None, ge=0, lt=1)
    budget_per_task_usd: float | None = Field(default=None, gt=0)
    simplest_first: list[str] | None = None
    failure_cost_usd: float | None = Field(default=None, ge=0)
    monthly_requests: float | None = Field(default=None, gt=0)
    current: str | None = None


class Study(StudyTable):
    path: Path
    name: str = Field(min_length=1)
    credit: str | None = None
    mirror: str | None = None
    pass_env: list[str] = Field(default_factory=list)  # the credentials that a config's `command` may inherit
    sampling: Sampling = Field(default_factory=Sampling)
    tasks: list[TaskSource] = Field(default_factory=list)
    prices: dict[str, Price] = Field(default_factory=dict)
    judge: Judge | None = None
    logs: list[LogSource] = Field(default_factory=list)
    configs: list[Config] = Field(default_factory=list)
    reviews: list[str] = Field(default_factory=list)
    decision: Decision = Field(default_factory=Decision)
    mix: Annotated[dict[str, float] | None, BeforeValidator(normalize_mix)] = None

    @field_validator("configs", mode="before")
    @classmethod
    def _build_configs(cls, tables: Any, info: ValidationInfo) -> Any:
        """Expand the grids, and give each config its price."""
        if not isinstance(tables, list):
            return tables
        prices = {" ".join(model.split()): price for model, price in info.data.get("prices", {}).items()}
        configs: list[Config] = []
        for position, table in enumerate(tables):
            max_count = MAX_CONFIGS - len(configs) - (len(tables) - position - 1)
            try:
                expanded_tables = expand_grid(table, Config.model_fields, max_count)
                configs += [Config.model_validate(expanded).resolve_price(prices) for expanded in expanded_tables]
            except ValueError as error:
                raise ListItemError(position, error) from None
        unpriced_models = sorted({config.model for config in configs if config.model and not config.price})
        unused_prices = prices.keys() - {config.model for config in (*configs, info.data.get("judge")) if config}
        # An unused price is probably misspelled, unless there is a program or a log, which may have any model.
        has_other_models = info.data.get("logs") or any(config.command for config in configs)
        if unpriced_models and unused_prices and not has_other_models:
            model = min(unused_prices)
            raise EcetError(Message("study.unused_price", model=model, suggestion=suggest_name(model, unpriced_models)))
        return configs

    @field_validator("judge")
    @classmethod
    def _resolve_judge_price(cls, judge: Judge, info: ValidationInfo) -> Judge:
        return judge.resolve_price(info.data.get("prices", {}))

    @field_validator("reviews", "pass_env", mode="before")
    @classmethod
    def _wrap_single_name(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @model_validator(mode="after")
    def _validate_configs(self) -> Self:
        names = set()
        for config in self.configs:
            if config.name in names:
                key = "study.duplicate_grid_config" if config.grid else "study.duplicate_config"
                template = "-".join(f"{{{factor}}}" for factor in config.grid)
                raise EcetError(Message(key, name=config.name, template=template))
            names.add(config.name)
            has_url = bool(config.provider or config.base_url)
            only_prices_logs = self.logs and not config.model and not has_url
            if self.tasks and not only_prices_logs and not (config.model and has_url):
                raise EcetError(Message("study.config_without_model", name=config.name))
            if self.tasks and config.model and not config.url:
                raise EcetError(Message("study.config_without_url", name=config.name))
            if config.batch and self.decision.max_p95_s is not None:
                raise EcetError(Message("batch.latency_limit", config=config.name))
        if self.tasks and not self.callable_configs:
            raise EcetError(Message("study.tasks_without_config"))
        return self

    @property
    def callable_configs(self) -> list[Config]:
        return [config for config in self.configs if config.model]

    @property
    def ledger_path(self) -> Path:
        return self.path.with_suffix(".sqlite")

    @property
    def export_path(self) -> Path:
        return self.path.with_suffix(".attempts.csv")

    def resolve_model_config(self, config: Config, model: str) -> Config:
        """Return `config` with `model` and that model's price, for a program that calls several models."""
        if model == config.model:
            return config
        prices = (other.price for other in self.callable_configs if (other.model, other.url) == (model, config.url))
        price = self.prices.get(model) or next(filter(None, prices), None)
        return config.model_copy(update={"model": model, "price": price})

    def find_executable(self, name: str) -> str | None:
        """Resolve a path relative to the study, or search for a bare name on PATH and then beside this interpreter."""
        if Path(name).name != name:
            return shutil.which(self.resolve_path(name))
        return shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)

    def resolve_path(self, file: str) -> Path:
        """Return the path of `file`, which is relative to the study file."""
        return self.path.parent / Path(file.replace("\\", "/")).expanduser()


def read_study(path: str | Path) -> Study:
    """Read and validate the study file at `path`."""
    path = Path(path).expanduser()
    table = _read_toml(path)
    if "path" in map(str.lower, table):
        raise EcetError(Message("study.top_level_path", path=path))
    if "name" not in map(str.lower, table):
        # Many studies are called study.toml, and each needs its own output directory.
        table["name"] = (path.absolute().parent.name if path.stem == "study" else "") or path.stem
    try:
        return Study.model_validate(table | {"path": path.resolve()})
    except ValidationError as error:
        raise EcetError(describe_validation_error(error, path)) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_STUDY_BYTES:
            raise EcetError(Message("study.file_too_large", path=path, megabytes=MAX_STUDY_BYTES // 10**6))
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise EcetError(Message("study.file_unreadable", path=path, cause=error.strerror)) from None
    except UnicodeDecodeError:
        raise EcetError(Message("study.file_not_utf8", path=path)) from None
    except RecursionError:
        raise EcetError(Message("study.file_too_nested", path=path)) from None
    except tomllib.TOMLDecodeError as error:
        raise EcetError(Message("study.invalid_toml", path=path, cause=str(error))) from None
