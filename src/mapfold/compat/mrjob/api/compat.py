"""mrjob.compat"""

import os
from collections.abc import Mapping
from typing import Any

from ....configuration import names_of
from ...environment import variables


def jobconf_from_env(variable: str, default: Any = None) -> Any:
    """A property of the running job or task, by its current or its old name."""
    if (value := os.environ.get(variable.replace(".", "_"))) is not None:
        return value
    return next((os.environ[name] for name in variables({variable: ""}) if name in os.environ), default)


def jobconf_from_dict(jobconf: Mapping[str, Any], name: str, default: Any = None) -> Any:
    return next((jobconf[key] for key in (name, *names_of(name)) if key in jobconf), default)
