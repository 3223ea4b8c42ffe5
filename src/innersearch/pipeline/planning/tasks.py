"""One job of the workflow, as the present settings and code would run it."""

from pathlib import Path

from pydantic import BaseModel

from innersearch.tables.provenance import Recipe


class Task(BaseModel):
    """One job: its rule, its variant, its recipe and its files."""

    rule: str
    variant: str
    recipe: Recipe
    inputs: dict[str, Path | list[Path]]  # both by their names in the rule
    outputs: dict[str, Path]

    @classmethod
    def read(cls, recipe_file: Path) -> "Task":
        return cls.model_validate_json(recipe_file.read_bytes())

    @property
    def result(self) -> Path:
        """The output that stands for the job."""
        return next(iter(self.outputs.values()))

    @property
    def input_lists(self) -> dict[str, list[Path]]:
        """The inputs by name, each as a list of paths."""
        return {k: each if isinstance(each, list) else [each] for k, each in self.inputs.items()}

    @property
    def input_files(self) -> list[Path]:
        return [path for paths in self.input_lists.values() for path in paths]

    def drafts(self, attempt: str) -> Path:
        """Return the folder for one attempt's unfinished files.

        It lies beside the result, so that both are on the same file system.
        """
        return self.result.with_name(f".{self.result.name}.drafts-{attempt}")
