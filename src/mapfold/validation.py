"""Refuse a job whose parts cannot work, as it is made."""

from . import limits
from .components import Fold, InputFormat, Mapper, OutputFormat, Reducer
from .errors import UsageError
from .folds import Count, Mean
from .plan import Step, name_of


def check_formats(input: InputFormat, output: OutputFormat) -> None:
    _check_part("input", input, (InputFormat,), may_be_function=False)
    _check_part("output", output, (OutputFormat,), may_be_function=False)


def check_step(step: Step) -> None:
    _check_part("mapper", step.mapper, (Mapper,))
    _check_part("reducer", step.reducer, (Reducer, Fold))
    _check_part("combiner", step.combiner, (Reducer, Fold))
    _check_part("partitioner", step.partitioner, ())
    _check_part("group_by", step.group_by, ())
    for part, method in [(step.mapper, "map"), (step.reducer, "reduce"), (step.combiner, "reduce")]:
        # The inherited method would quietly pass everything through.
        base, misnamed = (Mapper, "mapper") if method == "map" else (Reducer, "reducer")
        if getattr(type(part), method, None) is getattr(base, method) and hasattr(type(part), misnamed):
            raise UsageError(f"{name_of(part)} defines {misnamed}(), but a {base.__name__}'s method is {method}()")
    if isinstance(step.combiner, (Count, Mean)):
        name = name_of(step.combiner)
        raise UsageError(f"{name} cannot be a combiner: applied to its own results it is wrong. Make it the reducer")
    if step.reducer is None and (step.combiner or step.group_by):
        raise UsageError("a combiner or group_by needs a reducer; without one the job is map-only")
    if not isinstance(step.partitions, int) or not 1 <= step.partitions <= limits.PARTITIONS:
        raise UsageError(f"partitions must be from 1 to the limit of {limits.PARTITIONS:,}, not {step.partitions!r}")


def _check_part(role: str, part: object, kinds: tuple[type, ...], may_be_function: bool = True) -> None:
    if isinstance(part, type) and (kinds or not may_be_function):
        raise UsageError(f"the {role} must be an instance: write {part.__name__}(), not {part.__name__}")
    if not isinstance(part, kinds) and not (may_be_function and (part is None or callable(part))):
        wanted = [*["a function"] * may_be_function, *(f"an mf.{kind.__name__}" for kind in kinds)]
        raise UsageError(f"the {role} must be {' or '.join(wanted)}, not {name_of(part)}")
