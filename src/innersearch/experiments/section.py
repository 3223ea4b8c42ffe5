"""What every section of config.yaml is made from."""

from typing import Annotated, Any, Self, TypeVar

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


Item = TypeVar("Item")
Grid = Annotated[list[Item], BeforeValidator(_as_list), AfterValidator(_sorted_set)]
Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1)]
Positive = Annotated[Real, Field(gt=0)]
UnderHalf = Annotated[Real, Field(gt=0, lt=0.5)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, validate_default=True
    )

    def costs(self) -> dict[str, tuple[int, float]]:
        """What grows with several settings at once: by its formula, the amount and the limit."""
        return {}

    @model_validator(mode="after")
    def _affordable(self) -> Self:
        for formula, (amount, limit) in self.costs().items():
            if amount > limit:
                raise ValueError(f"{formula} is above the limit of {limit:g}")
        return self
