"""The settings that every job which trains a tied model shares."""

from innersearch.experiments.schema import Settings
from innersearch.training.loop import prepare
from innersearch.training.rounds import Hyperparameters


def hyperparameters(settings: Settings) -> Hyperparameters:
    """Return the workflow's hyperparameters, and prepare the device that they name."""
    return Hyperparameters(
        rate=settings.discovery.learning_rate,
        weight_decay=settings.discovery.weight_decay,
        score_noise=settings.discovery.score_noise,
        device=str(prepare(settings.train.device)),
    )
