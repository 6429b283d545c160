"""Keeping the tracking URI's password out of configs, jobs and messages.

The whole URI lives only in the environment, which workers inherit. Everything else holds the masked one.
"""

import os
import re
from urllib.parse import unquote

VARIABLE = "MLFLOW_TRACKING_URI"
MASK = "***"
_PASSWORD = re.compile(r"(://[^/:\s]*:)(.+)(?=@)|([?&;](?:password|pwd|token)=)([^&;\s]+)", re.IGNORECASE)


def masked(uri: str) -> str:
    """The URI as it may be shown and saved."""
    return _PASSWORD.sub(lambda match: (match[1] or match[3]) + MASK, uri)


def conceal(uri: str) -> str:
    """Move a URI that has a password to the environment, and return it masked."""
    if masked(uri) != uri:
        os.environ[VARIABLE] = uri
    return masked(uri)


def reveal(uri: str) -> str:
    """Undo `conceal`. Without the password, MLflow falls back on its own variables for credentials."""
    whole = os.environ.get(VARIABLE, "")
    return whole if masked(whole) == uri else re.sub(rf"://[^/]*:{re.escape(MASK)}@", "://", uri)


def scrubbed(message: str) -> str:
    """A library's message, without the password in any of the forms that it may quote."""
    for match in _PASSWORD.finditer(os.environ.get(VARIABLE, "")):
        password = match[2] or match[4]
        message = message.replace(password, MASK).replace(unquote(password), MASK)
    return re.sub(r"\S+", lambda word: masked(word[0]), message)
