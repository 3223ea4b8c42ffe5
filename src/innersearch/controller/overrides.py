"""Whether a user has replaced a method on whose behaviour a proof relies."""


def overrides(instance: object, ours: type, methods: list[str]) -> bool:
    """Return whether a subclass or the instance itself replaces any of these methods of ours."""
    return any(
        getattr(getattr(instance, name), "__func__", None) is not getattr(ours, name)
        for name in methods
    )
