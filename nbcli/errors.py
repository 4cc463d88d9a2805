"""A user can act on these failures. Every message names the cause and the remedy."""


class NbcliError(Exception):
    """This is the base of every error that nbcli raises on purpose."""


class OptionError(NbcliError):
    """An option, or a combination of options, makes no sense."""


class InputError(NbcliError):
    """A source cannot be used as it is."""


class SourceError(InputError):
    """One source does not suit the model. Its arguments are the source and the reason."""

    def __str__(self) -> str:
        return ": ".join(self.args)


class LimitError(InputError):
    """One document is past a limit in `nbcli.limits`; the others can still be read."""


class ModelError(NbcliError):
    """A model file cannot be read, written or updated. A remedy may follow the fault."""

    @property
    def fault(self) -> str:
        """This is the message without its remedy."""
        return str(self.args[0])

    def __str__(self) -> str:
        return "; ".join(self.args)


class DamagedModelError(ModelError):
    """A file is an nbcli model, but not a whole one."""


def in_words(error: BaseException) -> str:
    """Describe any failure in one line, for a log."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    return str(error) if isinstance(error, NbcliError) else repr(error)[:300]
