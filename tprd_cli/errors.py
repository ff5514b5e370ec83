"""Errors whose message is one sentence meant for the user."""


class InputError(ValueError):
    """Data, a file or a job that tprd cannot work with."""


class SettingError(InputError):
    """A setting that is unknown or out of range."""
