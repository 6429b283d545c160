"""Keeping the tracking URI's password or token out of configs, jobs and messages.

The whole URI lives only in the environment, which workers inherit. Everything else holds the masked one.
"""

import os
import re
from urllib.parse import unquote

VARIABLE = "MLFLOW_TRACKING_URI"
MASK = "***"
_SECRETS = (
    r"(https?://)([^/:?\s]+)(?=:?@[^@]*$)",  # A token in the place of the user's name.
    r"(://[^/:\s]*:)(.+)(?=@)",
    r"([?&;][\w.-]*(?:pass|pwd|token|secret|key|sig|auth|credential)[\w.-]*=)([^&;\s]+)",
)


def masked(uri: str) -> str:
    """The URI as it may be shown and saved."""
    for pattern in _SECRETS:
        uri = re.sub(pattern, rf"\1{MASK}", uri, flags=re.IGNORECASE)
    return uri


def conceal(uri: str) -> str:
    """Move a URI that has a password or a token to the environment, and return it masked."""
    if masked(uri) != uri:
        os.environ[VARIABLE] = uri
    return masked(uri)


def reveal(uri: str) -> str:
    """Undo `conceal`. Without the password, MLflow falls back on its own variables for credentials."""
    whole = os.environ.get(VARIABLE, "")
    return whole if masked(whole) == uri else re.sub(rf"://[^/]*{re.escape(MASK)}:?@", "://", uri)


def scrubbed(message: str) -> str:
    """A library's message, without the password in any of the forms that it may quote."""
    for pattern in _SECRETS:
        for _, secret in re.findall(pattern, os.environ.get(VARIABLE, ""), re.IGNORECASE):
            message = message.replace(secret, MASK).replace(unquote(secret), MASK)
    return re.sub(r"\S+", lambda word: masked(word[0]), message)
