"""What every section of config.yaml is made from."""

from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _number(value: Any) -> Any:
    """Read the numbers that YAML 1.1 and `--config` leave as text, such as 1e3."""
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    if isinstance(value, str) and not value.strip().isdecimal():
        try:
            return float(value.replace("−", "-"))
        except ValueError:
            advice = "; write a list as [0, 1], and decimals with a point" if "," in value else ""
            raise ValueError(f"should be a number{advice}") from None
    return value


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _sorted_set(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("needs at least one value")
    if len(values) > 1000:
        raise ValueError("holds more than the limit of 1,000 values")
    return sorted(set(values))


# The problems' names are repeated here, so that the rules need not import their records.
PROBLEMS = ["dfs", "greedy", "implicit"]  # the paper's
LEARNED_PROBLEMS = ["best-first", *PROBLEMS]

Item = TypeVar("Item")
# One value or a list of them, which becomes a sorted list without repeats.
Grid = Annotated[list[Item], BeforeValidator(_as_list), AfterValidator(_sorted_set)]
Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Real, Field(gt=0)]
UnderHalf = Annotated[Real, Field(gt=0, lt=0.5)]


class Section(BaseModel):
    """A group of settings, which is checked on creation and refuses unknown names."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)

    from_the_paper: ClassVar[tuple[str, ...]] = ()  # the settings whose defaults the paper states
    retired: ClassVar[tuple[str, ...]] = ()  # ignored settings, which old config files still hold

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if name not in cls.retired}


class Cost(NamedTuple):
    """An estimate for one job on one core. scripts/measure_costs.py compares it with real runs."""

    seconds: float
    bytes: float
    grows_with: str  # the settings to lower
